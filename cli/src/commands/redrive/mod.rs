mod edited;
mod managed;

use std::{path::PathBuf, time::Duration};

use clap::{Args, ValueEnum};
use dlo_model::{QueueRef, human};
use dlo_sweep::Custody;

use super::{
    expect,
    session::{self, Consent, Session, length},
};
use crate::{
    Filter,
    context::{Context, Global},
    exit::{Exit, usage},
    filter::FilterArgs,
    handling::{self, Canary, Destination, Plan, Request, Source},
    output, when,
};

const IDEMPOTENT: &str = "The consumer must be idempotent: a letter may have been processed in part, and can arrive twice.";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum From {
    /// Letters in the queue, and drained ones
    Open,
    /// Also those that left the queue or closed with age
    Archive,
}

/// Send letters back to be processed: one first, then the rest, slowly
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo redrive orders-dlq --incident 3fa9 --dry-run
  dlo redrive orders-dlq --incident 3fa9 --rate 10
  dlo letters --incident 3fa9 > fix.jsonl && $EDITOR fix.jsonl
  dlo redrive orders-dlq --file fix.jsonl")]
pub struct Redrive {
    #[arg(value_parser = expect::<QueueRef>)]
    queue: QueueRef,
    /// Send here, not to each letter's own source queue
    #[arg(long, value_name = "QUEUE", value_parser = expect::<QueueRef>)]
    to: Option<QueueRef>,
    /// Which letters count
    #[arg(long, default_value = "open", ignore_case = true)]
    from: From,
    /// Send these letters, edited from the output of `dlo letters`
    #[arg(long, conflicts_with = "from")]
    file: Option<PathBuf>,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Letters a second
    #[arg(long, default_value = "50", value_parser = rate)]
    rate: f64,
    /// Watch the canary for this long [default: visibility timeout × maxReceiveCount]
    #[arg(long, value_name = "TIME", value_parser = when::duration)]
    canary_wait: Option<Duration>,
    /// Send no canary
    #[arg(long, conflicts_with = "canary_wait")]
    no_canary: bool,
    /// Stop when more than this many come back
    #[arg(long, value_name = "N", default_value_t = 5)]
    max_returns: u64,
    /// Have SQS move the whole queue, with no canary
    #[arg(long, conflicts_with_all = ["from", "file", "limit", "canary_wait", "max_returns"])]
    managed: bool,
    /// Cancel the move that SQS is running
    #[arg(long, requires = "managed")]
    cancel: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    filter: FilterArgs,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches("/s").parse().ok();
    number
        .filter(|it| (0.1..=10_000.0).contains(it))
        .ok_or("expected a number from 0.1 to 10000, with a point and no separators")
}

impl Redrive {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        if self.managed && !self.filter.is_empty() {
            return Err(usage("--managed moves every letter; leave it out to choose some"));
        }
        output::require_consent(self.consent.yes || self.consent.dry_run || self.cancel)?;
        let context = Context::new(global, Some(&self.queue)).await?;
        let (_, facts) = context.open(&self.queue).await?;
        let to = match &self.to {
            Some(to) => {
                Some(context.open(to).await.map(|(queue, facts)| Destination { queue, facts })?)
            }
            None => None,
        };
        if self.cancel {
            return managed::cancel(&context, &facts.arn).await;
        }
        if self.managed {
            return managed::run(
                &context,
                &self.queue,
                to.map(|it| it.facts.arn),
                self.rate,
                self.consent,
            )
            .await;
        }

        let source = match (&self.file, self.from) {
            (Some(path), _) => Source::Edited(edited::read(path, &facts.arn)?.into()),
            (None, From::Archive) => Source::Archive,
            (None, From::Open) => Source::Open,
        };
        let canary = if self.no_canary {
            Canary::Skip
        } else {
            self.canary_wait.map_or(Canary::WaitInFull, Canary::Wait)
        };
        let redrive = Some(handling::Redrive {
            to,
            per_second: self.rate,
            canary,
            max_returns: self.max_returns,
        });
        let request = Request {
            by: context.person().await,
            filter: Filter::default(),
            limit: self.limit,
            source,
            redrive,
        };
        let session =
            Session { context: &context, queue: &self.queue, request, consent: self.consent };
        session.run(self.filter, describe).await
    }
}

fn describe(plan: &Plan, request: &Request, custody: &Custody) -> String {
    let mut lines = vec![format!("Redrive {} from {}:", session::extent(plan), custody.facts.arn)];
    lines.extend(
        plan.routes.iter().map(|(to, count)| format!("  {} to {to}", human::number(*count))),
    );
    lines.extend(session::caveats(plan));
    let Some(redrive) = request.redrive.as_ref().filter(|_| plan.letters() > 0) else {
        return lines.join("\n");
    };

    lines.push(match plan.canary_wait(redrive) {
        None => "  There is no canary.".to_owned(),
        Some(_) if !plan.returns_to(&custody.facts.arn) => {
            "  A canary goes, and no more: the destination does not dead-letter into this queue."
                .to_owned()
        }
        Some(wait) => format!("  A canary goes first, and is watched for {}.", length(wait)),
    });
    let (time, most) = (length(time_for(plan.letters(), redrive.per_second)), redrive.max_returns);
    lines.push(format!(
        "  At {} a second, sending takes {time}. It stops if more than {most} come back.",
        redrive.per_second
    ));
    if plan.had_left > 0 {
        let left = human::count(plan.had_left, "letter");
        lines.push(format!("Warning: {left} had left the queue, and a redrive from the console may already have sent them."));
    }
    lines.push(IDEMPOTENT.to_owned());
    lines.join("\n")
}

fn time_for(letters: u64, per_second: f64) -> Duration {
    Duration::from_secs(letters).div_f64(per_second).max(Duration::from_secs(1))
}
