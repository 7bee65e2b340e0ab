use std::time::Duration;

use clap::Args;
use dlo_frontend::{input::when, words};
use dlo_model::{QueueRef, human};
use dlo_operations::Muted;
use jiff::Timestamp;
use serde_json::json;

use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    output,
};

/// Silence a known failure. Its letters are still archived, and chat is notified if the rate rises tenfold
#[derive(Args)]
#[command(after_help = "Example:\n  dlo mute 3fa9 --for 7d")]
pub struct Mute {
    #[command(flatten)]
    target: Unmute,
    /// For this long [default: until it is unmuted]
    #[arg(long = "for", value_name = "TIME", value_parser = when::duration_with_unit)]
    duration: Option<Duration>,
}

/// End a mute
#[derive(Args)]
#[command(after_help = "Example:\n  dlo unmute 3fa9")]
pub struct Unmute {
    /// The incident; a unique start of its id is enough
    id: String,
    /// Look only in this queue's ledger
    #[arg(long, value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
}

impl Mute {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let Unmute { id, queue } = self.target;
        let context = Context::new(global, queue.as_ref()).await?;
        let until = self
            .duration
            .map(|it| context.deadline.now().checked_add(it).unwrap_or(Timestamp::MAX));
        let Muted { incident, per_hour } =
            context.operator().await?.mute(&id, queue.as_ref(), until).await?;
        if context.json {
            output::json(&json!({"id": incident, "muted": true, "until": until}))?;
        } else {
            let end = until.map_or("it is unmuted".into(), human::time);
            let exception = words::mute::exception(per_hour);
            output::print(&format!("Incident {incident} is muted until {end}. {exception}"))?;
        }
        Ok(Exit::Done)
    }
}

impl Unmute {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let incident = context.operator().await?.unmute(&self.id, self.queue.as_ref()).await?;
        if context.json {
            output::json(&json!({"id": incident, "muted": false, "until": null}))?;
        } else {
            output::print(&format!("Incident {incident} is not muted."))?;
        }
        Ok(Exit::Done)
    }
}
