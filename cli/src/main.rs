//! `dlo`: inspect, search and redrive dead letters.
//!
//! This crate holds arguments, prompts, tables and exit codes. The work is in `dlo-operations`.

mod answers;
mod arguments;
mod cli;
mod commands;
mod context;
mod exit;
mod failure;
mod filter;
mod interrupt;
mod log_group;
mod output;
mod progress;
mod sqs_event;
mod table;

use std::process::ExitCode;

use clap::Parser;
use mimalloc::{MiMalloc, sys::mi_option_purge_delay};

/// Eight places at once, each with a hundred connections, and room to spare.
const OPEN_FILES: u64 = 4_096;

/// With the system's allocator, a sixth of a sweep's CPU goes to allocating.
#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// Letters are diagnosed and compressed on this thread, while the workers speak to SQS.
#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    // This trades a twelfth more CPU for a fifth less memory. By default freed pages stay a second.
    mimalloc::option_set(mi_option_purge_delay, 0);
    // macOS allows 256 open files unless asked, and each connection is one. Failing to ask is no loss.
    let _ = rlimit::increase_nofile_limit(OPEN_FILES);
    cli::Cli::parse().run().await
}
