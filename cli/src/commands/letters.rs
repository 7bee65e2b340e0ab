use std::io::{BufWriter, Write};

use clap::Args;
use dlo_model::{QueueRef, ledger::Status};
use dlo_redrive::Filter;
use strum::VariantNames;

use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    filter::FilterArgs,
    output,
};

/// Print archived letters as JSON Lines, exact and not masked
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo letters --incident 3fa9 --limit 1 | jq -r .body
  dlo letters --queue orders-dlq --since 2h --path '$.total > 100'
  dlo letters --status open,returned")]
pub struct Letters {
    /// Only this queue's
    #[arg(long, value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// Stop after this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Only letters that are open, redriven, returned, discarded, left, aged or erased
    #[arg(long, value_delimiter = ',', value_parser = status, help_heading = "Choosing letters")]
    status: Vec<Status>,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Letters {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let viewer = context.viewer()?;
        let filter =
            Filter { statuses: self.status, ..self.filter.into_filter(context.deadline.now())? };
        print_letters(viewer.letters(self.queue.as_ref(), filter).await?, self.limit).await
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

    let mut exit = Exit::Done;
    for loss in letters.losses() {
        output::say(&format!("warning: {loss}"));
        exit = Exit::Partial;
    }
    Ok(exit)
}

fn status(text: &str) -> Result<Status, String> {
    text.trim().parse().map_err(|_| format!("expected one of {}", Status::VARIANTS.join(", ")))
}
