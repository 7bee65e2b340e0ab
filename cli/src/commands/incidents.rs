use clap::Args;
use dlo_model::QueueRef;
use dlo_operations::IncidentSummary;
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
        let gaps = listing.gaps();
        if rows.is_empty() && gaps.is_empty() {
            output::say("No incident has an open letter.");
        }
        for gap in gaps {
            output::say(&format!("warning: {gap}"));
        }
        Ok(Exit::Done)
    }
}
