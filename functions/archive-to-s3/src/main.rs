use std::process::ExitCode;

use archive_to_s3::{Archiver, Config};
use dlo_logs::Logs;
use dlo_queue::Queues;
use dlo_runtime::{Settings, aws};
use dlo_store::Store;

/// One thread: the function has less than a core, and a second thread would only add to its CPU.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let start = async || {
        let config = Config::read(Settings::from_env())?;
        let aws = aws::loader().load().await;
        let store = Store::connect(&aws, &config.bucket);
        Ok(Archiver::new(Queues::connect(&aws), store, Logs::connect(&aws), config))
    };
    dlo_lambda::serve(start, Archiver::handle).await
}
