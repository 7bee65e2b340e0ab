use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use clap::Args;
use dlo_model::{
    Mode, QueueRef, human,
    ledger::{Counts, Ledger},
    wording::Writer,
};
use dlo_runtime::{Bucket, aws::AwsError};
use dlo_store::{ETag, Object, Objects, Store};
use dlo_sweep::{Policy, Sweeper, Urgency};
use serde_json::json;

use super::{expect, sweep::conclude};
use crate::{
    context::{Context, Global},
    exit::Exit,
    output, table,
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
    /// Stop after this long. It is also the longest that a letter can stay hidden
    #[arg(long, default_value = "2m", value_parser = super::sweep::timeout)]
    timeout: Duration,
}

impl Peek {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, Some(&self.queue)).await?;
        context.open(&self.queue).await?;
        context.stop_on_interrupt();
        let sweeper = Sweeper {
            queues: context.queues.clone(),
            store: Store::over(Arc::new(Nowhere), &Bucket(String::new())),
            policy: Policy { mode: Mode::Keep, ..context.policy.clone() },
            watch: context.watch.clone(),
        };
        let run = context.run.at_most(self.timeout);
        let swept =
            output::reading(&context.watch, sweeper.sweep(&self.queue, Urgency::Now, &run)).await;

        let ledger = swept.counts.map(|counts| Ledger::new(Counts { last_sweep: None, ..counts }));
        let (rows, report) = (table::rows(ledger.as_slice()), &swept.report);
        let writer = Writer { bucket: "", ..context.writer() };
        if context.json {
            let incidents: Vec<_> = rows.iter().map(|row| row.json(writer)).collect();
            output::json(&json!({
                "queue": report.queue,
                "seen": report.seen,
                "complete": report.complete,
                "not_reached": report.not_reached,
                "reason": report.reason,
                "incidents": incidents,
            }))?;
        } else if self.full {
            for case in rows.iter().filter_map(|row| writer.case(row.ledger, row.id)) {
                output::document(&case.ticket())?;
                output::print("")?;
            }
        } else {
            table::print(&rows, &context)?;
        }
        output::say(&format!("Saw {}, and deleted none.", human::count(report.seen, "letter")));
        Ok(conclude(report))
    }
}

/// A bucket that keeps nothing. It is safe only in `keep`, which deletes nothing.
struct Nowhere;

#[async_trait]
impl Objects for Nowhere {
    async fn get(&self, _: &str) -> Result<Option<Object>, AwsError> {
        Ok(None)
    }

    async fn put(&self, _: &str, _: Bytes, _: Option<&ETag>) -> Result<ETag, AwsError> {
        Ok(ETag(String::new()))
    }

    async fn list(&self, _: &str) -> Result<Vec<String>, AwsError> {
        Ok(Vec::new())
    }

    async fn folders(&self, _: &str) -> Result<Vec<String>, AwsError> {
        Ok(Vec::new())
    }

    async fn delete(&self, _: &[String]) -> Result<(), AwsError> {
        Ok(())
    }
}
