//! What every command starts from.

mod credentials;
mod interrupt;
mod lookup;

use std::time::Duration;

use aws_config::SdkConfig;
use clap::Args;
use dlo_model::{QueueRef, ledger::Counts, mask::Masker, wording::Writer};
use dlo_queue::Queues;
use dlo_runtime::{Bucket, Run, Settings, aws::AwsError};
use dlo_store::Store;
use dlo_sweep::{Policy, Sweeper, Watch};

pub use lookup::find_incident;

use crate::exit::usage;
use credentials::Caller;

/// Longer than any redrive: a million letters at two a second.
const LONGEST_RUN: Duration = Duration::from_hours(7 * 24);

#[derive(Args)]
#[command(next_help_heading = "Everywhere")]
pub struct Global {
    /// The archive: the stack's output `BucketName`
    #[arg(long, global = true, env = "DLO_BUCKET")]
    bucket: Option<String>,
    /// A profile of the AWS CLI
    #[arg(long, global = true)]
    profile: Option<String>,
    /// By default that of the queue's ARN or URL, then that of the profile
    #[arg(long, global = true)]
    region: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

pub struct Context {
    pub aws: SdkConfig,
    pub queues: Queues,
    pub json: bool,
    pub run: Run,
    pub watch: Watch,
    pub policy: Policy,
    masker: Masker,
    store: Option<Store>,
}

impl Context {
    pub async fn new(global: Global, queue: Option<&QueueRef>) -> anyhow::Result<Self> {
        let mut settings = Settings::from_env();
        let (policy, masker) = (Policy::read(&mut settings), settings.masker());
        settings.finish(|| Some(())).map_err(|problems| usage(problems.to_string()))?;
        let bucket = global.bucket.as_ref().filter(|it| !it.trim().is_empty()).map(|it| it.parse());
        let bucket: Option<Bucket> = bucket
            .transpose()
            .map_err(|expected| usage(format!("--bucket should be {expected}")))?;

        let aws = credentials::load(&global, queue).await?;
        Ok(Self {
            queues: Queues::connect(&aws),
            store: bucket.map(|bucket| Store::connect(&aws, &bucket)),
            json: global.json,
            run: Run::begin(LONGEST_RUN),
            watch: Watch::default(),
            aws,
            policy,
            masker,
        })
    }

    /// Who to record.
    pub async fn person(&self) -> String {
        let caller = Caller::of(&self.aws).await.map(|it| it.name);
        caller.or(std::env::var("USER").ok()).unwrap_or_else(|| "someone".to_owned())
    }

    pub fn store(&self) -> anyhow::Result<Store> {
        let missing = || {
            usage(
                "no bucket is given; pass --bucket or set DLO_BUCKET to the stack's output BucketName",
            )
        };
        self.store.clone().ok_or_else(missing)
    }

    /// One that leaves the stack's settings in the ledger as they are.
    pub fn sweeper(&self) -> anyhow::Result<Sweeper> {
        let policy = Policy { profile: None, ..self.policy.clone() };
        Ok(Sweeper {
            queues: self.queues.clone(),
            store: self.store()?,
            policy,
            watch: self.watch.clone(),
        })
    }

    pub fn writer(&self) -> Writer<'_> {
        Writer {
            masker: &self.masker,
            bucket: self.store.as_ref().map_or("", Store::bucket),
            now: self.run.now(),
        }
    }

    /// Has the stack pass on what has changed. If this fails, its next sweep does.
    pub async fn nudge(&self, counts: &Counts) {
        for url in
            [&counts.profile.ticket_queue_url, &counts.profile.chat_queue_url].into_iter().flatten()
        {
            if let Ok(target) = url.parse() {
                let _: Result<(), AwsError> =
                    self.queues.nudge(&target, counts.queue_arn.name(), Duration::ZERO).await;
            }
        }
    }
}
