use std::time::Duration;

use clap::Args;
use dlo_model::{
    QueueRef,
    document::{Document, Line},
    human,
    wording::{IncidentView, Renderer},
};
use dlo_operations::{IncidentSummary, Peeked, Viewer};
use dlo_redrive::Filter;
use dlo_sweep::{Patience, Report};
use serde::Serialize;
use serde_json::json;

use super::{letters::print_letters, sweep::conclude};
use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    log_group::LogGroupArg,
    output, progress, table,
};

/// The table has every incident, and `--full` the details of each.
const INCIDENTS_EXPLAINED: usize = 10;

/// Say why a live queue's letters failed, with no stack and no bucket
///
/// It groups the letters by their causes, which it looks up in the consumer's log. It deletes
/// nothing and makes every letter visible again, also on Ctrl-C. Like any read, it adds one to each
/// letter's receive count, so it refuses a queue that has a redrive policy.
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo peek orders-dlq
  dlo peek orders-dlq --log-group /ecs/orders --full
  dlo peek orders-dlq --letters --incident 3fa9 | jq -r .body")]
pub struct Peek {
    /// The dead-letter queue: its name, URL or ARN
    #[arg(value_parser = expect::<QueueRef>)]
    queue: QueueRef,
    /// Show each incident in full
    #[arg(long)]
    full: bool,
    /// Print the letters instead, as JSON Lines, exact and not masked
    #[arg(long, conflicts_with = "full")]
    letters: bool,
    /// With --letters, only those of this incident. A unique start of its id is enough
    #[arg(long, value_name = "ID", requires = "letters", value_delimiter = ',')]
    incident: Vec<String>,
    /// Stop reading the queue after this long
    #[arg(long, default_value = "2m", value_parser = super::sweep::timeout)]
    timeout: Duration,
    #[command(flatten)]
    log_group: LogGroupArg,
}

#[derive(Serialize)]
struct Explained<'a, 'l> {
    #[serde(flatten)]
    summary: &'a IncidentSummary<'l>,
    clues: Vec<String>,
}

impl Peek {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, Some(&self.queue)).await?;
        context.stop_on_interrupt();
        let peek = dlo_operations::Peek {
            queues: context.connection.queues.clone(),
            policy: context.connection.policy.clone(),
            logs: self.log_group.access(&context, Patience::OneLook),
            progress: context.progress.clone(),
            timeout: self.timeout,
        };
        let spinner = progress::spinner(&context.progress);
        let peeked = peek.run(&self.queue, context.deadline).await;
        spinner.finish_and_clear();
        let Peeked { report, ledger, viewer, .. } = peeked?;

        let renderer = Renderer { bucket: "", ..context.renderer() };
        let mut incidents = IncidentSummary::all(ledger.as_slice(), renderer);
        incidents.retain(|incident| incident.letters > 0);
        let mut exit = Exit::Done;
        if self.letters {
            if report.seen > 0 {
                exit = print_peeked(&viewer, &self.queue, self.incident).await?;
            }
        } else if context.json {
            print_json(&report, &incidents, renderer)?;
        } else if self.full {
            print_documents(&incidents, renderer, |view| view.ticket())?;
        } else {
            table::print(&incidents, renderer.now)?;
            let largest = &incidents[..incidents.len().min(INCIDENTS_EXPLAINED)];
            print_documents(largest, renderer, |view| view.synopsis())?;
        }
        output::say(&format!("Saw {}, and deleted none.", human::count(report.seen, "letter")));
        Ok(match conclude(&report) {
            Exit::Done => exit,
            other => other,
        })
    }
}

async fn print_peeked(
    viewer: &Viewer,
    queue: &QueueRef,
    incidents: Vec<String>,
) -> anyhow::Result<Exit> {
    let letters = viewer.letters(Some(queue), Filter { incidents, ..Filter::default() }).await?;
    print_letters(letters, None).await
}

fn print_json(
    report: &Report,
    incidents: &[IncidentSummary<'_>],
    renderer: Renderer<'_>,
) -> anyhow::Result<()> {
    let explained = incidents.iter().map(|summary| {
        let view = renderer.incident_view(summary.ledger, summary.id);
        let clues = view.map(|view| view.clues()).unwrap_or_default();
        Explained { summary, clues: clues.iter().map(Line::plain).collect() }
    });
    output::json(&json!({
        "queue": report.queue,
        "seen": report.seen,
        "complete": report.complete,
        "not_reached": report.not_reached,
        "reason": report.reason,
        "incidents": explained.collect::<Vec<_>>(),
    }))
}

fn print_documents(
    incidents: &[IncidentSummary<'_>],
    renderer: Renderer<'_>,
    write: impl Fn(IncidentView<'_>) -> Document,
) -> anyhow::Result<()> {
    let views = incidents.iter().filter_map(|it| renderer.incident_view(it.ledger, it.id));
    for document in views.map(write).filter(|document| !document.blocks.is_empty()) {
        output::print("")?;
        output::document(&document)?;
    }
    Ok(())
}
