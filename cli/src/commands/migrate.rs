use clap::Args;
use dlo_model::QueueRef;
use dlo_operations::Safeguard;

use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    output,
};

/// Bring ledgers that an older release wrote into today's format
///
/// The stack does this by itself once it is deployed. This is for a bucket that has no stack.
#[derive(Args)]
#[command(after_help = "Examples:\n  dlo migrate\n  dlo migrate orders-dlq --force")]
pub struct Migrate {
    /// [default: every queue that the bucket serves]
    #[arg(value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// Do not check for older functions. Any that use the bucket stop archiving until you deploy
    #[arg(long)]
    force: bool,
}

impl Migrate {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let safeguard = if self.force { Safeguard::Overridden } else { Safeguard::Checked };
        let results = context.operator().await?.migrate(self.queue.as_ref(), safeguard).await?;
        if context.json {
            output::json(&results)?;
            return Ok(Exit::Done);
        }
        for result in &results {
            let state = if result.migrated { "migrated" } else { "already in today's format" };
            output::print(&format!("{}: {state}", result.queue))?;
        }
        if results.is_empty() {
            output::say("There is no ledger to migrate.");
        }
        Ok(Exit::Done)
    }
}
