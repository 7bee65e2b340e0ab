use std::time::Duration;

use clap::Args;
use dlo_model::{QueueRef, human, wording::Renderer};
use dlo_operations::{IncidentSummary, Peeked, peek};
use serde_json::json;

use super::sweep::conclude;
use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    output, progress, table,
};

/// Group a live queue's letters into incidents, with no stack and no bucket
///
/// It deletes nothing and makes every letter visible again, also on Ctrl-C. Like any read, it adds
/// one to each letter's receive count, so it refuses a queue that has a redrive policy.
#[derive(Args)]
#[command(after_help = "Examples:\n  dlo peek orders-dlq\n  dlo peek orders-dlq --full")]
pub struct Peek {
    #[arg(value_parser = expect::<QueueRef>)]
    queue: QueueRef,
    /// Show each incident in full
    #[arg(long)]
    full: bool,
    /// Stop after this long
    #[arg(long, default_value = "2m", value_parser = super::sweep::timeout)]
    timeout: Duration,
}

impl Peek {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, Some(&self.queue)).await?;
        context.stop_on_interrupt();
        let (policy, deadline) = (context.policy.clone(), context.deadline.at_most(self.timeout));
        let spinner = progress::spinner(&context.progress);
        let peeked =
            peek(&context.queues, &self.queue, policy, context.progress.clone(), &deadline).await;
        spinner.finish_and_clear();
        let Peeked { report, ledger } = peeked?;

        let renderer = Renderer { bucket: "", ..context.renderer() };
        let incidents = IncidentSummary::all(ledger.as_slice(), renderer);
        if context.json {
            output::json(&json!({
                "queue": report.queue,
                "seen": report.seen,
                "complete": report.complete,
                "not_reached": report.not_reached,
                "reason": report.reason,
                "incidents": incidents,
            }))?;
        } else if self.full {
            for view in incidents.iter().filter_map(|it| renderer.incident_view(it.ledger, it.id)) {
                output::document(&view.ticket())?;
                output::print("")?;
            }
        } else {
            table::print(&incidents, renderer.now)?;
        }
        output::say(&format!("Saw {}, and deleted none.", human::count(report.seen, "letter")));
        Ok(conclude(&report))
    }
}
