//! What every command starts from.

use std::time::Duration;

use aws_config::SdkConfig;
use dlo_model::{QueueRef, mask::Masker, wording::Renderer};
use dlo_operations::{Operator, Viewer};
use dlo_queue::Queues;
use dlo_runtime::{Bucket, Deadline, Settings};
use dlo_store::{Payloads, Store};
use dlo_sweep::{Policy, Progress};

use crate::{
    arguments::Global,
    credentials::{self, Caller},
    exit::usage,
    interrupt, progress,
};

/// Longer than any redrive: a million letters at two a second.
const LONGEST_RUN: Duration = Duration::from_hours(7 * 24);

pub struct Context {
    pub aws: SdkConfig,
    pub queues: Queues,
    pub json: bool,
    pub deadline: Deadline,
    pub progress: Progress,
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
            deadline: Deadline::begin(LONGEST_RUN),
            progress: Progress::default(),
            aws,
            policy,
            masker,
        })
    }

    pub fn viewer(&self) -> anyhow::Result<Viewer> {
        let store = self.store.clone().ok_or_else(|| {
            usage("no bucket is given; pass --bucket or set DLO_BUCKET to the stack's output BucketName")
        })?;
        Ok(Viewer {
            queues: self.queues.clone(),
            store,
            policy: self.policy.clone(),
            deadline: self.deadline,
        })
    }

    pub async fn operator(&self) -> anyhow::Result<Operator> {
        let viewer = self.viewer()?;
        let caller = Caller::of(&self.aws).await.map(|caller| caller.name);
        let person = caller.or(std::env::var("USER").ok()).unwrap_or_else(|| "someone".to_owned());
        let observer = progress::observer(self.progress.clone());
        let operator = Operator::new(viewer, person, self.progress.clone(), observer)
            .with_payloads(Payloads::connect(&self.aws))
            .with_destinations(&self.aws);
        Ok(operator.with_lambda(aws_sdk_lambda::Client::new(&self.aws)))
    }

    pub fn bucket(&self) -> Option<&str> {
        self.store.as_ref().map(Store::bucket)
    }

    pub fn renderer(&self) -> Renderer<'_> {
        let bucket = self.bucket().unwrap_or_default();
        Renderer { masker: &self.masker, bucket, now: self.deadline.now() }
    }

    /// From now on the first Ctrl-C asks the work to stop cleanly, and the second ends the process.
    pub fn stop_on_interrupt(&self) {
        tokio::spawn(interrupt::stop_then_exit(self.progress.clone()));
    }
}
