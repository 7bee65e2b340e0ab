//! `dlo`: inspect, search and redrive dead letters.

mod commands;
mod condition;
mod context;
mod exit;
mod filter;
pub mod handling;
mod output;
pub mod rebuild;
mod table;
mod when;

use std::process::ExitCode;

use clap::Parser;

pub use filter::Filter;

use crate::{commands::Command, context::Global};

const AFTER_HELP: &str = "\
Examples:
  dlo peek orders-dlq                      what is in a queue, with no stack deployed
  dlo incidents                            what is open
  dlo show 3fa9                            one incident in full
  dlo redrive orders-dlq --incident 3fa9   after the fix

A queue is a name, a URL or an ARN.

Exit codes:
  0 done   1 failed   2 wrong usage   3 done in part, or findings   4 not confirmed
  5 redriven letters came back   130 interrupted";

/// Inspect, search and safely redrive SQS dead letters
#[derive(Parser)]
#[command(name = "dlo", version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

impl Cli {
    pub async fn run(self) -> ExitCode {
        let json = self.global.json;
        let outcome = Box::pin(self.command.run(self.global)).await;
        ExitCode::from(outcome.unwrap_or_else(|error| exit::report(&error, json)) as u8)
    }
}
