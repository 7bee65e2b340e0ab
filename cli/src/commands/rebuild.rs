use clap::Args;
use dlo_model::{Mode, QueueRef, human};
use dlo_operations::Rebuilt;
use serde_json::json;

use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    output,
};

/// Count a queue's incidents again from the archive, when its ledger is damaged
///
/// Incidents keep their ids, and so their tickets. A damaged document is copied aside first.
#[derive(Args)]
#[command(after_help = "Example:\n  dlo rebuild orders-dlq")]
pub struct Rebuild {
    /// The dead-letter queue: its name, URL or ARN
    #[arg(value_parser = expect::<QueueRef>)]
    queue: QueueRef,
    /// For letters that the index has lost: were they kept or drained? Without it, those
    /// that are not in the queue count as having left
    #[arg(long, env = "DLO_MODE", value_parser = mode_or_blank)]
    mode: Option<ModeOrBlank>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

/// An empty variable counts as unset, as it does for every other setting.
type ModeOrBlank = Option<Mode>;

fn mode_or_blank(text: &str) -> Result<ModeOrBlank, String> {
    (!text.trim().is_empty()).then(|| expect(text)).transpose()
}

impl Rebuild {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        output::require_consent(self.yes)?;
        let context = Context::new(global, Some(&self.queue)).await?;
        let operator = context.operator().await?;
        let queue = operator.queue(&self.queue).await?;
        if !self.yes {
            output::ask(&format!("Replace the counts of {queue} with new ones from the archive?"))?;
        }
        let mode = self.mode.flatten();
        let Rebuilt { letters, incidents, assumed_statuses, losses } =
            operator.rebuild(&queue, mode).await?;
        let losses: Vec<_> = losses.iter().map(ToString::to_string).collect();
        if context.json {
            output::json(&json!({
                "queue": queue.name(),
                "letters": letters,
                "incidents": incidents,
                "assumed_statuses": assumed_statuses,
                "losses": losses,
            }))?;
        } else {
            let (letters, incidents) =
                (human::count(letters, "letter"), human::count(incidents, "incident"));
            output::print(&format!(
                "Counted {letters} in {incidents}. The next sweep finds out which are still in the queue."
            ))?;
        }
        if assumed_statuses > 0 && mode.is_none() {
            output::say(&format!(
                "The index has no record of what became of {}. If they were drained and should be \
                 open, run this again with --mode drain.",
                human::count(assumed_statuses, "letter")
            ));
        }
        for loss in &losses {
            output::say(&format!("warning: {loss}"));
        }
        Ok(if losses.is_empty() { Exit::Done } else { Exit::Partial })
    }
}
