use clap::Args;
use dlo_model::{QueueRef, human};
use dlo_sweep::Custody;

use super::{
    expect,
    session::{self, Consent, Session},
};
use crate::{
    Filter,
    context::{Context, Global},
    exit::{Exit, usage},
    filter::FilterArgs,
    handling::{Plan, Request, Source},
    output,
};

/// Give up on letters: close them, and delete them from the queue once they are archived
#[derive(Args)]
#[command(
    after_help = "Examples:\n  dlo discard orders-dlq --incident 3fa9\n  dlo discard orders-dlq --until 7d --dry-run"
)]
pub struct Discard {
    #[arg(value_parser = expect::<QueueRef>)]
    queue: QueueRef,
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
        self.filter.require_selective_grep()?;
        output::require_consent(self.consent.yes || self.consent.dry_run)?;
        let context = Context::new(global, Some(&self.queue)).await?;
        context.open(&self.queue).await?;
        let request = Request {
            by: context.person().await,
            filter: Filter::default(),
            limit: self.limit,
            source: Source::Open,
            redrive: None,
        };
        let session =
            Session { context: &context, queue: &self.queue, request, consent: self.consent };
        session.run(self.filter, describe).await
    }
}

fn describe(plan: &Plan, _: &Request, custody: &Custody) -> String {
    let lines = [
        format!("Discard {} in {}:", session::extent(plan), custody.facts.arn),
        format!(
            "  {} will be deleted from the queue. The archive keeps every one.",
            human::number(plan.in_queue)
        ),
    ];
    lines.into_iter().chain(session::caveats(plan)).collect::<Vec<_>>().join("\n")
}
