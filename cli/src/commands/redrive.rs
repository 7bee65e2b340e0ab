use std::{
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context as _;
use clap::{Args, ValueEnum};
use dlo_frontend::input::redrive::{DEFAULT_MAX_RETURNS, DEFAULT_RATE, To, rate};
use dlo_frontend::input::when;
use dlo_model::{
    QueueArn, QueueRef,
    ledger::{Pace, Waves},
};
use dlo_operations::open_queue;
use dlo_redrive::{LetterSource, Operation, RedriveOptions, Request, edited};
use dlo_sweep::Patience;

use super::{
    copy, managed,
    session::{self, Consent},
};
use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    exit::usage,
    filter::FilterArgs,
    log_group::LogGroupArg,
    output,
};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum From {
    /// Letters in the queue, and drained ones
    Open,
    /// Also those that left the queue or closed with age
    Archive,
}

/// Send letters back to be processed: in waves of 1, 10, 100 and so on, while they work
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo redrive --incident 3fa9 --dry-run
  dlo redrive orders-dlq --incident 3fa9 --rate 10
  dlo redrive orders-dlq --incident 3fa9 --limit 1 --copy --to dev-scratch
  dlo letters --incident 3fa9 > fix.jsonl && $EDITOR fix.jsonl
  dlo redrive orders-dlq --file fix.jsonl")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Redrive {
    /// The dead-letter queue: its name, URL or ARN [default: that of --incident]
    #[arg(value_parser = expect::<QueueRef>, required_unless_present = "incident")]
    queue: Option<QueueRef>,
    /// Send here, not where each letter was going: a queue, or the ARN of a function, topic or bus
    #[arg(long, value_name = "QUEUE|ARN")]
    to: Option<To>,
    /// Send copies to the scratch queue of --to, and leave the letters open
    #[arg(long, requires = "to")]
    #[arg(conflicts_with_all = ["canary_wait", "no_canary", "max_returns", "managed", "cancel", "log_group"])]
    copy: bool,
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
    #[arg(long, default_value_t = DEFAULT_RATE, value_parser = rate)]
    rate: f64,
    /// Watch each wave for this long at most [default: visibility timeout × maxReceiveCount + 20s]
    #[arg(long, value_name = "TIME", value_parser = when::duration)]
    canary_wait: Option<Duration>,
    /// Send them all, with no waves
    #[arg(long, conflicts_with = "canary_wait")]
    no_canary: bool,
    /// Stop when more than this many come back
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_RETURNS)]
    max_returns: u64,
    /// Have SQS move the whole queue, with no waves
    #[arg(long, conflicts_with_all = ["from", "file", "limit", "canary_wait", "max_returns"])]
    managed: bool,
    /// Cancel the move that SQS is running
    #[arg(long, requires = "managed")]
    cancel: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    log_group: LogGroupArg,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Redrive {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        if self.managed && !self.filter.is_empty() {
            return Err(usage("--managed moves every letter; leave it out to choose some"));
        }
        if self.managed && matches!(self.to, Some(To::Other(_))) {
            return Err(usage("SQS moves letters only to a queue; leave out --managed"));
        }
        output::require_consent(self.consent.yes || self.consent.dry_run || self.cancel)?;
        let context = Context::new(global, self.queue.as_ref()).await?;
        let given = self.filter.queue(self.queue, &context).await?;
        let operator = context
            .operator()
            .await?
            .with_logs(self.log_group.access(&context, Patience::LooksAgain));
        if self.cancel {
            // It changes no ledger, so nothing about one may stand in its way.
            let (_, facts) = open_queue(&context.connection.queues, &given).await?;
            return managed::cancel(&context, &operator.managed_move(facts.arn, None)).await;
        }
        let queue = operator.queue(&given).await?;
        if self.managed {
            let mut to_queue = None;
            if let Some(To::Queue(given)) = &self.to {
                to_queue = Some(open_queue(&context.connection.queues, given).await?.1.arn);
            }
            let per_second = managed::whole_rate(self.rate)
                .ok_or_else(|| usage("with --managed, --rate is a whole number from 1 to 500"))?;
            let task = operator.managed_move(queue, to_queue);
            return managed::run(&context, &task, per_second, self.consent).await;
        }

        let source = match (&self.file, self.from) {
            (Some(path), _) => read_edited(path, &queue)
                .with_context(|| format!("nothing was sent, because of {}", path.display()))?,
            (None, From::Archive) => LetterSource::Archive,
            (None, From::Open) => LetterSource::Open,
        };
        let waves = if self.no_canary || self.copy {
            Waves::None
        } else {
            self.canary_wait.map_or(Waves::WaitInFull, Waves::WaitAtMost)
        };
        let to = match &self.to {
            Some(to) => Some(to.open(&operator).await?),
            None => None,
        };
        let options = RedriveOptions {
            to,
            pace: Pace { per_second: self.rate, waves, max_returns: self.max_returns },
        };
        let request = Request {
            operation: Operation::Redrive(Box::new(options)),
            source,
            filter: self.filter.into_filter(context.deadline.now())?,
            limit: self.limit,
        };
        let redriver = operator.redriver(queue, request);
        if self.copy {
            copy::run(&context, &redriver, self.consent).await
        } else {
            session::run(&context, &redriver, self.consent).await
        }
    }
}

fn read_edited(path: &Path, queue: &QueueArn) -> anyhow::Result<LetterSource> {
    Ok(LetterSource::Edited(edited::read(File::open(path)?, queue)?.into()))
}
