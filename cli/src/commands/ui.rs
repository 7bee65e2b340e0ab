use anyhow::Context as _;
use clap::Args;
use dlo_model::QueueRef;
use dlo_ui::{Access, Options, Server};

use crate::{
    arguments::{Global, expect},
    exit::Exit,
    interrupt,
    log_group::LogGroupArg,
    output,
};

/// See every queue, understand an incident and recover it, in a browser
///
/// The page is served from this machine, with your own AWS credentials, until you press Ctrl-C.
/// With no stack, it reads the queue as `dlo peek` does.
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo ui
  dlo ui orders-dlq
  dlo ui --profile prod,staging --region eu-west-1,us-east-1 --read-only
  dlo ui --port 8421 --no-open")]
pub struct Ui {
    /// Open on this dead-letter queue: its name, URL or ARN
    #[arg(value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the link, and do not open a browser
    #[arg(long)]
    no_open: bool,
    /// Leave out mute, discard, redrive and the steering of jobs
    #[arg(long)]
    read_only: bool,
    #[command(flatten)]
    log_group: LogGroupArg,
}

impl Ui {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let options = Options {
            places: global.places(),
            archive: global.archive()?,
            queue: self.queue,
            log_group: self.log_group.into_name(),
            access: if self.read_only { Access::ReadOnly } else { Access::Full },
        };
        let port = self.port.unwrap_or(0);
        let server = Server::bind(options, port).await.with_context(|| {
            format!("port {port} of 127.0.0.1 cannot be used; choose another, or leave out --port")
        })?;
        output::print(&server.link())?;
        output::say(
            "Keep the link to yourself: it shows letters with your credentials. Ctrl-C ends it.",
        );
        if !self.no_open && open::that_detached(server.link_for_one_use()).is_err() {
            output::say("No browser could be opened. Open the link in one on this machine.");
        }
        server
            .serve(interrupt::before_exit("Stopping. A redrive that was begun here pauses."))
            .await?;
        Ok(Exit::Done)
    }
}
