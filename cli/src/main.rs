use std::process::ExitCode;

use clap::Parser;

/// Letters are diagnosed and compressed on this thread, while the workers speak to SQS.
#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    dlo_runtime::memory::release_eagerly();
    dlo::Cli::parse().run().await
}
