use std::process::ExitCode;

use alarm_to_chat::{ChatHandler, Config};
use dlo_runtime::{Settings, aws};
use dlo_store::Store;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let start = async || {
        let config = Config::read(Settings::from_env())?;
        let aws = aws::loader().load().await;
        let channels = config.channels.connect(&aws);
        Ok(ChatHandler { store: Store::connect(&aws, &config.bucket), channels, config })
    };
    dlo_lambda::serve_with_check(start, ChatHandler::handle, ChatHandler::check).await
}
