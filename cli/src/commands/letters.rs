use std::{
    collections::HashSet,
    io::{BufWriter, Write},
};

use clap::Args;
use dlo_model::{
    QueueName, QueueRef, Record,
    ledger::{Counts, LetterKey},
};
use dlo_store::StoreError;
use futures::{StreamExt, stream};

use super::expect;
use crate::{
    context::{Context, Global},
    exit::Exit,
    filter::{Filter, FilterArgs},
    output,
};

const SEGMENTS_READ_AT_ONCE: usize = 3;

/// Print archived letters as JSON Lines, exact and not masked
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo letters --incident 3fa9 --limit 1 | jq -r .body
  dlo letters --queue orders-dlq --since 2h --path '$.total > 100'")]
pub struct Letters {
    /// Only this queue's
    #[arg(long, value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// Stop after this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Letters {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let store = context.store()?;
        // Without an incident no ledger is needed, and so a damaged one is no obstacle.
        let ledgers = if self.filter.names_incidents() {
            context.ledgers(self.queue.as_ref()).await?
        } else {
            Vec::new()
        };
        let counts: Vec<_> = ledgers.iter().map(|it| &it.counts).collect();
        let filter = self.filter.resolve(&counts, context.run.now())?;
        let queues = queues_to_read(&context, self.queue.as_ref(), &filter, &counts).await?;

        let (mut left, mut exit) = (self.limit.unwrap_or(usize::MAX), Exit::Done);
        for queue in queues {
            let days = filter.days(counts.iter().copied().find(|it| *it.queue_arn.name() == queue));
            let keys = store.segments(&queue, days).await?;
            let mut segments =
                stream::iter(keys).map(|key| store.segment(key)).buffered(SEGMENTS_READ_AT_ONCE);
            let mut printed = HashSet::new();
            while left > 0
                && !output::Stdout::is_closed()
                && let Some(segment) = segments.next().await
            {
                let records = segment?.into_iter().flatten();
                let is_wanted = |record: &Record<'_>| {
                    filter.matches(record) && printed.insert(LetterKey::of(&record.message_id))
                };
                if let Some(damage) = print(records, is_wanted, &mut left)? {
                    output::say(&format!("warning: {damage}"));
                    exit = Exit::Partial;
                }
            }
        }
        Ok(exit)
    }
}

/// Those with an archive, less any that cannot have a match.
async fn queues_to_read(
    context: &Context,
    only: Option<&QueueRef>,
    filter: &Filter,
    ledgers: &[&Counts],
) -> anyhow::Result<Vec<QueueName>> {
    let mut queues = context.store()?.archived_queues().await?;
    if let Some(queue) = only {
        queues.retain(|name| name == queue.name());
        if queues.is_empty() {
            // A misspelt name should fail, not print nothing.
            context.open(queue).await?;
        }
    }
    let home = |id| ledgers.iter().find(|it| it.incidents.contains_key(id));
    let homes: Option<Vec<_>> = filter.incidents.iter().map(home).collect();
    if let Some(homes) = homes.filter(|it| !it.is_empty()) {
        queues.retain(|name| homes.iter().any(|it| it.queue_arn.name() == name));
    }
    Ok(queues)
}

/// Prints up to `left` of one segment's records. Returns the damage that cut it short, if any did.
fn print(
    records: impl Iterator<Item = Result<Record<'static>, StoreError>>,
    mut is_wanted: impl FnMut(&Record<'_>) -> bool,
    left: &mut usize,
) -> anyhow::Result<Option<StoreError>> {
    let (mut out, mut damage) = (BufWriter::new(output::Stdout), None);
    for record in records {
        match record {
            Ok(record) if *left > 0 && is_wanted(&record) => {
                output::write_json(&mut out, &record)?;
                *left -= 1;
            }
            Ok(_) => {}
            Err(error @ StoreError::Damaged { .. }) => {
                damage = Some(error);
                break;
            }
            Err(error) => return Err(error.into()),
        }
    }
    out.flush()?;
    Ok(damage)
}
