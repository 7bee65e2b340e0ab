use std::process::ExitCode;

use dlo_queue::Queues;
use dlo_runtime::{Settings, aws};
use dlo_store::Store;
use open_ticket::{Config, TicketHandler};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let start = async || {
        let config = Config::read(Settings::from_env())?;
        let aws = aws::loader().load().await;
        Ok(TicketHandler {
            tracker: config.tracker.as_ref().map(|it| it.connect(&aws)),
            queues: Queues::connect(&aws),
            store: Store::connect(&aws, &config.bucket),
            config,
        })
    };
    dlo_lambda::serve_with_check(start, TicketHandler::handle, TicketHandler::check).await
}
