use std::io::{BufWriter, Write};

use clap::Args;
use dlo_model::{QueueRef, human, ledger::Status};
use dlo_redrive::Filter;
use strum::VariantNames;

use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    filter::FilterArgs,
    output, sqs_event,
};

/// Lambda's default batch size.
const EVENT_DEFAULT_LETTERS: usize = 10;
/// What Lambda takes in one invocation.
const EVENT_MAX_BYTES: usize = 6_000_000;

/// Print archived letters as JSON Lines, exact and not masked
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo letters --incident 3fa9 --limit 1 | jq -r .body
  dlo letters --queue orders-dlq --since 2h --path '$.total > 100'
  dlo letters --status open,returned
  dlo letters --incident 3fa9 --limit 1 --sqs-event > event.json
  sam local invoke --event event.json   # or: cargo lambda invoke --data-file event.json")]
pub struct Letters {
    /// Only this queue's
    #[arg(long, value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// Stop after this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print one SQS event, as a Lambda consumer gets it: of ten letters, or --limit
    #[arg(long)]
    sqs_event: bool,
    /// Only letters that are open, redriven, returned, discarded, left, aged or erased
    #[arg(long, value_delimiter = ',', value_parser = status, help_heading = "Choosing letters")]
    status: Vec<Status>,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Letters {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let viewer = context.viewer().await?;
        let filter =
            Filter { statuses: self.status, ..self.filter.into_filter(context.deadline.now())? };
        let letters = viewer.letters(self.queue.as_ref(), filter).await?;
        if self.sqs_event {
            print_event(letters, self.limit).await
        } else {
            print_letters(letters, self.limit).await
        }
    }
}

pub async fn print_letters(
    mut letters: dlo_operations::Letters<'_>,
    limit: Option<usize>,
) -> anyhow::Result<Exit> {
    let (mut out, mut left) = (BufWriter::new(output::Stdout), limit.unwrap_or(usize::MAX));
    let mut is_first = true;
    while left > 0
        && !output::Stdout::is_closed()
        && let Some(letter) = letters.next().await?
    {
        output::write_json(&mut out, &letter)?;
        // Only a write shows that the reader has gone, and the buffer may be long in filling.
        if std::mem::take(&mut is_first) {
            out.flush()?;
        }
        left -= 1;
    }
    out.flush()?;
    Ok(warn_of_losses(&letters))
}

async fn print_event(
    mut letters: dlo_operations::Letters<'_>,
    limit: Option<usize>,
) -> anyhow::Result<Exit> {
    let (mut records, mut bytes, mut without_source) = (Vec::new(), 0, 0);
    let mut exit = Exit::Done;
    while limit.is_none_or(|limit| records.len() < limit)
        && let Some(letter) = letters.next().await?
    {
        if letter.is_erased {
            continue;
        }
        if limit.is_none() && records.len() == EVENT_DEFAULT_LETTERS {
            output::say("More letters match. The event has the first ten; --limit changes that.");
            break;
        }
        let record = sqs_event::record(&letter.record);
        bytes += record.to_string().len();
        if bytes > EVENT_MAX_BYTES && !records.is_empty() {
            let fitting = human::count(records.len() as u64, "letter");
            output::say(&format!("warning: Lambda takes 6 MB, so the event has only {fitting}"));
            exit = Exit::Partial;
            break;
        }
        without_source += u64::from(letter.record.source_queue_arn.is_none());
        records.push(record);
    }
    output::json(&serde_json::json!({"Records": records}))?;
    if records.is_empty() {
        output::say("warning: no letter matches, so the event is empty");
    }
    if without_source > 0 {
        output::say(&format!(
            "warning: SQS recorded no source queue for {}, so eventSourceARN is the dead-letter queue",
            human::count(without_source, "letter")
        ));
    }
    Ok(if warn_of_losses(&letters) == Exit::Done { exit } else { Exit::Partial })
}

fn warn_of_losses(letters: &dlo_operations::Letters<'_>) -> Exit {
    let mut exit = Exit::Done;
    let edits = letters.damaged_edits().iter().map(ToString::to_string);
    for loss in letters.losses().map(ToString::to_string).chain(edits) {
        output::say(&format!("warning: {loss}"));
        exit = Exit::Partial;
    }
    exit
}

fn status(text: &str) -> Result<Status, String> {
    text.trim().parse().map_err(|_| format!("expected one of {}", Status::VARIANTS.join(", ")))
}
