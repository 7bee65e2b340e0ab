use clap::Args;
use dlo_model::QueueRef;
use dlo_operations::IncidentDetails;

use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    output,
};

/// Show one incident in full, with its rules and who was told
#[derive(Args)]
#[command(after_help = "Examples:\n  dlo show 3fa9\n  dlo show OPS-12\n  dlo show '#12'")]
pub struct Show {
    /// A unique start of its id, or its ticket's key or address
    id: String,
    /// Look only in this queue's ledger
    #[arg(long, value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
}

impl Show {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let (viewer, renderer) = (context.viewer().await?, context.renderer());
        let (ledger, id) = viewer.incident(&self.id, self.queue.as_ref()).await?;
        let alerts = viewer.alerts(ledger.counts.queue_arn.name()).await?;
        if context.json {
            output::json(&IncidentDetails::of(&ledger, &alerts, id, renderer))?;
        } else if let Some(view) = renderer.incident_view(&ledger, id) {
            output::document(&view.dossier(&alerts))?;
        }
        Ok(Exit::Done)
    }
}
