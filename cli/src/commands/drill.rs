use std::time::Duration;

use clap::Args;
use dlo_frontend::input::when;
use dlo_model::QueueRef;
use dlo_operations::{FirstSweep, Hop, Loudness};

use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::{Exit, usage},
    output,
};

/// Send a marked letter to the dead-letter queue, time each hop, and clean up
///
/// Without --now it starts no sweep, so it shows how long a real failure would take to be told.
#[derive(Args)]
#[command(after_help = "Examples:\n  dlo drill --now\n  dlo drill orders-dlq --page")]
pub struct Drill {
    /// [default: the only queue that the stack watches]
    #[arg(value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// Have the stack sweep at once, and not wait for the depth alarm or the schedule
    #[arg(long)]
    now: bool,
    /// Also page, at the queue's severity or else as critical, and mention its people in chat
    #[arg(long)]
    page: bool,
    /// Give up after this long
    #[arg(long, default_value = "10m", value_parser = when::duration)]
    timeout: Duration,
}

impl Drill {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let operator = context.operator().await?;
        let stack = context.connection.stack().await;
        if self.now && stack.is_none() {
            return Err(usage(
                "no one stack is known to use this bucket; pass --stack, or leave out --now",
            ));
        }
        context.stop_on_interrupt();
        let (sweep, next) = if self.now {
            (FirstSweep::Now, "The stack is sweeping the queue.")
        } else {
            (
                FirstSweep::WhenItComes,
                "The depth alarm or the schedule should bring a sweep within 5 minutes.",
            )
        };
        let drill = dlo_operations::Drill {
            queue: self.queue,
            stack: stack.as_ref(),
            sweep,
            loudness: if self.page { Loudness::Paging } else { Loudness::Quiet },
            timeout: self.timeout,
        };
        let on_sent = |id| output::say(&format!("Sent the letter of incident {id}. {next}"));
        let report = operator.drill(drill, on_sent).await?;
        if context.json {
            output::json(&report)?;
        } else {
            for hop in &report.hops {
                output::print(&line(hop))?;
            }
        }
        let lacks_page = self.page && report.hops.last().is_some_and(|page| !page.is_configured);
        if lacks_page {
            output::say("Nobody was paged, because the stack has no PagerSecret.");
        }
        output::say(if report.cleaned_up {
            "Discarded the letter, which closes its ticket."
        } else {
            "The letter could not be reached; discard it later."
        });
        Ok(if report.was_interrupted {
            Exit::Interrupted
        } else if report.cleaned_up && !lacks_page && !report.hops.iter().any(Hop::is_awaited) {
            Exit::Done
        } else {
            Exit::Partial
        })
    }
}

fn line(Hop { name, seconds, is_configured }: &Hop) -> String {
    match seconds {
        Some(seconds) => format!("{name:8} after {seconds:.0} s"),
        None if *is_configured => {
            format!("{name:8} NOT REACHED; see the log of the stack's function for it")
        }
        None => format!("{name:8} not configured"),
    }
}
