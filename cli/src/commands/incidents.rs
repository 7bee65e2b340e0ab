use clap::Args;
use dlo_model::{QueueRef, human};
use dlo_operations::{IncidentSummary, Listing};
use dlo_store::{all_incidents, open_incidents};

use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    output, table,
};

/// List incidents, largest first
#[derive(Args)]
#[command(
    after_help = "Examples:\n  dlo incidents\n  dlo incidents --queue orders-dlq --all --json"
)]
pub struct Incidents {
    /// Only this queue's
    #[arg(long, value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// Also those with no open letter
    #[arg(long)]
    all: bool,
}

impl Incidents {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let evidence_for = if self.all { all_incidents } else { open_incidents };
        let listing = context.viewer()?.ledgers(self.queue.as_ref(), evidence_for).await?;
        let mut rows = IncidentSummary::all(&listing.ledgers, context.renderer());
        rows.retain(|row| self.all || row.open > 0);
        if context.json {
            output::json(&rows)?;
        } else {
            table::print(&rows, context.deadline.now())?;
        }
        let gaps = gaps(&listing);
        if rows.is_empty() && gaps.is_empty() {
            output::say("No incident has an open letter.");
        }
        for gap in gaps {
            output::say(&format!("warning: {gap}"));
        }
        Ok(Exit::Done)
    }
}

/// Why there may be letters that the list does not show.
fn gaps(listing: &Listing) -> Vec<String> {
    let mut gaps: Vec<_> = listing.unreadable.iter().map(ToString::to_string).collect();
    if let Some(facts) = listing.unswept.as_ref().filter(|facts| facts.depth.total() > 0) {
        let (letters, queue) = (human::count(facts.depth.total(), "letter"), facts.arn.name());
        gaps.push(format!(
            "{letters} in {queue} not archived: it has never been swept into this bucket; check that the stack watches it, or run `dlo sweep {queue}`"
        ));
    }
    for counts in listing.ledgers.iter().map(|ledger| &ledger.counts) {
        let queue = counts.queue_arn.name();
        if let Some(shortfall) = counts.shortfall().filter(|it| it.not_archived > 0) {
            let letters = human::count(shortfall.not_archived, "letter");
            gaps.push(format!("{letters} in {queue} not archived: {}", shortfall.reason.explain()));
        }
        if counts.is_being_rebuilt() {
            gaps.push(format!("the counts of {queue} are being rebuilt, and are not whole yet"));
        }
    }
    gaps
}
