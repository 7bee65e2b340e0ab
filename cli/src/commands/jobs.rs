use std::time::Duration;

use clap::{Args, Subcommand};
use dlo_frontend::columns;
use dlo_frontend::words::{self, job::progress};
use dlo_model::{QueueRef, human, ledger::JobEnding};
use dlo_operations::{JobSummary, Stage, Viewer};
use dlo_sweep::Patience;

use super::session::{self, Consent};
use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    log_group::LogGroupArg,
    output,
};

const FOLLOW_INTERVAL: Duration = Duration::from_secs(2);

/// List redrives and discards, and follow, continue or cancel one from any machine
///
/// Only a running dlo sends. With none, a job is paused.
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo jobs
  dlo jobs follow 7c1e
  dlo jobs continue 7c1e
  dlo jobs cancel 7c1e")]
pub struct Jobs {
    #[command(subcommand)]
    command: Option<Command>,
    /// Only this queue's
    #[arg(long, global = true, value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// Also the latest that have ended
    #[arg(long)]
    all: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show a job's progress until it ends or pauses. It sends nothing
    Follow(Id),
    /// Run a paused job: the letters that were approved, and no others
    Continue {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        consent: Consent,
        #[command(flatten)]
        log_group: LogGroupArg,
    },
    /// Let the wave that is being watched pass now, because you can see that it worked
    GoOn(Id),
    /// Stop a job for good. The letters that it has not sent stay open
    Cancel(Id),
}

#[derive(Args)]
struct Id {
    /// A unique start of the job's id is enough
    id: String,
}

impl Jobs {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let (viewer, queue) = (context.viewer().await?, self.queue.as_ref());
        let job = match self.command {
            None => return list(&context, viewer.jobs(queue).await?, self.all),
            Some(Command::Follow(Id { id })) => {
                return follow(&context, &viewer, viewer.job(&id, queue).await?).await;
            }
            Some(Command::Continue { id: Id { id }, consent, log_group }) => {
                output::require_consent(consent.yes || consent.dry_run)?;
                let operator = context
                    .operator()
                    .await?
                    .with_logs(log_group.access(&context, Patience::LooksAgain));
                let redriver = operator.continuation(&viewer.job(&id, queue).await?).await?;
                return session::run(&context, &redriver, consent).await;
            }
            Some(Command::GoOn(Id { id })) => {
                let job = viewer.job(&id, queue).await?;
                context.operator().await?.pass_wave(&job, job.waves_passed + 1).await?;
                output::say("The wave counts as passed.");
                job
            }
            Some(Command::Cancel(Id { id })) => {
                let job = viewer.job(&id, queue).await?;
                context.operator().await?.cancel_job(&job).await?;
                job
            }
        };
        print_job(&context, &viewer.job_again(&job).await?)?;
        Ok(Exit::Done)
    }
}

fn list(context: &Context, mut jobs: Vec<JobSummary>, with_ended: bool) -> anyhow::Result<Exit> {
    jobs.retain(|job| with_ended || job.state != Stage::Ended);
    if context.json {
        output::json(&jobs)?;
    } else if jobs.is_empty() {
        output::say("No job is running or paused.");
    } else {
        let header = ["JOB", "QUEUE", "APPROVED", "BY", "PROGRESS", "STATE"];
        let rows = jobs.iter().map(|job| {
            let (queue, approved_at) = (job.queue_arn.name(), human::time(job.approved_at));
            [
                job.id.to_string(),
                queue.to_string(),
                approved_at.to_string(),
                job.approved_by.clone(),
                progress(job),
                state(job),
            ]
        });
        output::print(&columns::lay_out(header, rows, |_| false))?;
    }
    Ok(Exit::Done)
}

async fn follow(context: &Context, viewer: &Viewer, mut job: JobSummary) -> anyhow::Result<Exit> {
    let mut last_said = String::new();
    while job.state == Stage::Running {
        let line = format!("{}, {}.", progress(&job), state(&job));
        if line != last_said {
            output::say(&line);
            last_said = line;
        }
        tokio::time::sleep(FOLLOW_INTERVAL).await;
        job = viewer.job_again(&job).await?;
    }
    print_job(context, &job)?;
    Ok(match job.ending {
        Some(JobEnding::Passed | JobEnding::Done) if job.handled >= job.letters => Exit::Done,
        Some(JobEnding::CameBack) => Exit::CameBack,
        _ => Exit::Partial,
    })
}

fn print_job(context: &Context, job: &JobSummary) -> anyhow::Result<()> {
    if context.json {
        return output::json(job);
    }
    output::print(&format!("Job {}: {}, {}.", job.id, progress(job), state(job)))
}

fn state(job: &JobSummary) -> String {
    let state = words::job::state(job);
    match job.state {
        Stage::Paused => format!("{state}: `dlo jobs continue {}` carries on", job.id),
        Stage::Running | Stage::Ended => state,
    }
}
