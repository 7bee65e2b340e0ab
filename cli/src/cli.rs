//! The command line as a whole.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{
    arguments::Global,
    commands::{
        discard, doctor, drill, erase, incidents, init, jobs, letters, migrate, mute, peek,
        rebuild, redrive, report, show, sweep, trace, ui,
    },
    exit::Exit,
    failure, output,
};

const AFTER_HELP: &str = "\
Examples:
  dlo peek orders-dlq           what is in a queue, with no stack deployed
  dlo init --bundle FILE        set up a stack for your queues
  dlo ui                        see and recover it all in a browser
  dlo incidents                 what is open
  dlo show 3fa9                 one incident in full
  dlo redrive --incident 3fa9   after the fix
  dlo trace ord-4711            what happened to one order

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
        ExitCode::from(outcome.unwrap_or_else(|error| failure::report(&error, json)) as u8)
    }
}

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Peek(peek::Peek),
    Sweep(sweep::Sweep),
    Ui(ui::Ui),
    Incidents(incidents::Incidents),
    Show(show::Show),
    Letters(letters::Letters),
    Trace(trace::Trace),
    Report(report::Report),
    Redrive(redrive::Redrive),
    Discard(discard::Discard),
    Erase(erase::Erase),
    Jobs(jobs::Jobs),
    Mute(mute::Mute),
    Unmute(mute::Unmute),
    Doctor(doctor::Doctor),
    Drill(drill::Drill),
    Rebuild(rebuild::Rebuild),
    Migrate(migrate::Migrate),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(dlo completions bash)")]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

impl Command {
    async fn run(self, global: Global) -> anyhow::Result<Exit> {
        match self {
            Self::Init(it) => Box::pin(it.run(global)).await,
            Self::Peek(it) => Box::pin(it.run(global)).await,
            Self::Sweep(it) => Box::pin(it.run(global)).await,
            Self::Ui(it) => Box::pin(it.run(global)).await,
            Self::Incidents(it) => Box::pin(it.run(global)).await,
            Self::Show(it) => Box::pin(it.run(global)).await,
            Self::Letters(it) => Box::pin(it.run(global)).await,
            Self::Trace(it) => Box::pin(it.run(global)).await,
            Self::Report(it) => Box::pin(it.run(global)).await,
            Self::Redrive(it) => Box::pin(it.run(global)).await,
            Self::Discard(it) => Box::pin(it.run(global)).await,
            Self::Erase(it) => Box::pin(it.run(global)).await,
            Self::Jobs(it) => Box::pin(it.run(global)).await,
            Self::Mute(it) => Box::pin(it.run(global)).await,
            Self::Unmute(it) => Box::pin(it.run(global)).await,
            Self::Doctor(it) => Box::pin(it.run(global)).await,
            Self::Drill(it) => Box::pin(it.run(global)).await,
            Self::Rebuild(it) => Box::pin(it.run(global)).await,
            Self::Migrate(it) => Box::pin(it.run(global)).await,
            Self::Completions { shell } => {
                // Through a buffer, because the generator panics on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "dlo", &mut script);
                output::print(&String::from_utf8_lossy(&script).replace('\t', "    "))
                    .map(|()| Exit::Done)
            }
        }
    }
}
