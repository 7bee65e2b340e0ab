use clap::Args;
use dlo_model::QueueRef;
use dlo_operations::{
    Phrase,
    erase::{Eraser, Receipt},
};
use dlo_redrive::Filter;
use dlo_store::History;
use serde_json::json;

use super::{erase_json, erase_text, session::Consent};
use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::{Exit, usage},
    filter::FilterArgs,
    output,
};

/// Delete someone's letters for good, from the queues and from every version in the archive
///
/// It searches every queue, and also inside base64, gzip and JSON's escapes. It takes each letter
/// with its returns and its edits. If it is killed, run it again. It needs the stack's `ErasePolicy`.
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo erase --text ana@example.org --dry-run
  dlo erase --text ana@example.org
  dlo erase --queue orders-dlq --path '$.customer.id == 4711' --yes --json > receipt.json")]
pub struct Erase {
    /// Only in this dead-letter queue: its name, URL or ARN
    #[arg(value_name = "QUEUE", value_parser = expect::<QueueRef>)]
    only: Option<QueueRef>,
    /// The same, as `dlo letters` spells it
    #[arg(long, value_parser = expect::<QueueRef>, conflicts_with = "only")]
    queue: Option<QueueRef>,
    #[command(flatten)]
    consent: Consent,
    /// Letters that have this text, in any letter case: those that `dlo trace` finds
    #[arg(long, conflicts_with = "grep", help_heading = "Choosing letters")]
    text: Option<Phrase>,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Erase {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        if self.filter.is_empty() && self.text.is_none() {
            return Err(usage(
                "choose the letters to erase, for example with --text or --message-id",
            ));
        }
        self.filter.require_selective_grep("correct it")?;
        output::require_consent(self.consent.yes || self.consent.dry_run)?;
        let only = self.only.or(self.queue);
        let context = Context::new(global, only.as_ref()).await?;
        let filter = self.filter.into_filter(context.deadline.now())?;
        let text = self.text.map(|text| text.pattern().clone()).or(filter.text.clone());
        let operator = context.operator().await?;
        let history = History::connect(&context.connection.aws, operator.viewer.store.clone());
        let eraser = Eraser { operator: &operator, history };

        context.stop_on_interrupt();
        let plan = eraser.plan(only.as_ref(), Filter { text, ..filter }).await?;
        let (text, shown) = (erase_text::plan(&plan), erase_json::plan(&plan));
        if self.consent.dry_run {
            if context.json {
                output::say(&text);
                output::json(&json!({"plan": shown, "receipt": null}))?;
            } else {
                output::print(&text)?;
            }
            return Ok(Exit::Done);
        }
        if plan.has_work() {
            output::say(&text);
            if !self.consent.yes {
                output::ask("Erase them? It cannot be undone.")?;
            }
        }
        let receipt = eraser.carry_out(plan).await;
        if context.json {
            output::json(&json!({"plan": shown, "receipt": erase_json::receipt(&receipt)}))?;
        } else {
            output::print(&erase_text::receipt(&receipt))?;
        }
        Ok(exit_of(&receipt))
    }
}

fn exit_of(receipt: &Receipt) -> Exit {
    match &receipt.failures[..] {
        failures if failures.iter().any(|it| it.error.is_interruption()) => Exit::Interrupted,
        [_, ..] if receipt.searched.is_empty() => Exit::Failed,
        _ if receipt.is_whole() => Exit::Done,
        _ => Exit::Partial,
    }
}
