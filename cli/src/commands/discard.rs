use clap::Args;
use dlo_model::QueueRef;
use dlo_redrive::{LetterSource, Operation, Request};

use super::session::{self, Consent};
use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    exit::usage,
    filter::FilterArgs,
    output,
};

/// Give up on letters: close them, and delete them from the queue once they are archived
#[derive(Args)]
#[command(
    after_help = "Examples:\n  dlo discard orders-dlq --incident 3fa9\n  dlo discard orders-dlq --until 7d --dry-run"
)]
pub struct Discard {
    /// The dead-letter queue: its name, URL or ARN [default: that of --incident]
    #[arg(value_parser = expect::<QueueRef>, required_unless_present = "incident")]
    queue: Option<QueueRef>,
    /// Every open letter
    #[arg(long)]
    all: bool,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Discard {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        if self.all != self.filter.is_empty() {
            return Err(usage("choose letters, for example with --incident, or else pass --all"));
        }
        self.filter.require_selective_grep("correct it, or pass --all instead")?;
        output::require_consent(self.consent.yes || self.consent.dry_run)?;
        let context = Context::new(global, self.queue.as_ref()).await?;
        let given = self.filter.queue(self.queue, &context).await?;
        let request = Request {
            operation: Operation::Discard,
            source: LetterSource::Open,
            filter: self.filter.into_filter(context.deadline.now())?,
            limit: self.limit,
        };
        let operator = context.operator().await?;
        let redriver = operator.redriver(operator.queue(&given).await?, request);
        session::run(&context, &redriver, self.consent).await
    }
}
