use clap::Args;
use dlo_frontend::begin;
use dlo_model::QueueRef;
use dlo_operations::{IncidentSummary, placed};
use dlo_store::{all_incidents, open_incidents};

use crate::{
    answers::{self, Answers},
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    output, table,
};

/// List incidents, largest first
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo incidents
  dlo incidents --queue orders-dlq --all --json
  dlo incidents --profile prod,staging --region eu-west-1,us-east-1")]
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
        let evidence_for = if self.all { all_incidents } else { open_incidents };
        let read = async |context: Context| {
            let listing =
                context.viewer().await?.ledgers(self.queue.as_ref(), evidence_for).await?;
            Ok((context, listing))
        };
        let Answers { found, failures } =
            answers::from_each_place(&global, self.queue.as_ref(), read).await?;
        let (mut rows, mut gaps) = (Vec::new(), Vec::new());
        for (place, (context, listing)) in &found {
            let own = IncidentSummary::all(&listing.ledgers, context.renderer()).into_iter();
            rows.extend(own.map(|row| IncidentSummary { place: place.clone(), ..row }));
            gaps.extend(listing.gaps().iter().map(|gap| placed(place.as_deref(), gap)));
        }
        rows.retain(|row| self.all || row.open > 0);
        IncidentSummary::sort(&mut rows);
        if global.json {
            output::json(&rows)?;
        } else {
            table::print(&rows, begin().now())?;
        }
        if rows.is_empty() && gaps.is_empty() && failures.is_empty() {
            output::say("No incident has an open letter.");
        }
        for gap in gaps {
            output::say(&format!("warning: {gap}"));
        }
        Ok(if failures.is_empty() { Exit::Done } else { Exit::Partial })
    }
}
