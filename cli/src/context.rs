//! What every command starts from.

use std::time::Duration;

use aws_config::SdkConfig;
use dlo_model::{QueueRef, mask::Masker, wording::Renderer};
use dlo_operations::{Operator, Stack, Viewer};
use dlo_queue::Queues;
use dlo_runtime::{Bucket, Deadline, Settings};
use dlo_store::{Payloads, Store};
use dlo_sweep::{Policy, Progress};
use tokio::sync::OnceCell;

use crate::{
    arguments::Global,
    credentials::{self, Caller},
    exit::usage,
    interrupt,
    place::Place,
    progress,
};

/// Longer than any redrive: a million letters at two a second.
const LONGEST_RUN: Duration = Duration::from_hours(7 * 24);

/// The clock of a command that starts now.
pub fn begin() -> Deadline {
    Deadline::begin(LONGEST_RUN)
}

pub struct Context {
    pub aws: SdkConfig,
    pub queues: Queues,
    pub json: bool,
    pub deadline: Deadline,
    pub progress: Progress,
    pub policy: Policy,
    masker: Masker,
    /// The value of `--stack`.
    stack_name: Option<String>,
    stack: OnceCell<Stack>,
    /// Unless a bucket was given, it is found when it is first needed.
    store: OnceCell<Store>,
}

impl Context {
    pub async fn new(global: Global, queue: Option<&QueueRef>) -> anyhow::Result<Self> {
        Self::at(&global, &Place::only(&global)?, queue).await
    }

    pub async fn at(
        global: &Global,
        place: &Place,
        queue: Option<&QueueRef>,
    ) -> anyhow::Result<Self> {
        let mut settings = Settings::from_env();
        let (policy, masker) = (Policy::read(&mut settings), settings.masker());
        let bucket = given_bucket(global, &settings)?;
        settings.finish(|| Some(())).map_err(|problems| usage(problems.to_string()))?;

        let aws = credentials::load(place, queue).await?;
        Ok(Self {
            queues: Queues::connect(&aws),
            stack_name: global.stack.clone(),
            stack: OnceCell::new(),
            store: OnceCell::new_with(bucket.map(|bucket| Store::connect(&aws, &bucket))),
            json: global.json,
            deadline: begin(),
            progress: Progress::default(),
            aws,
            policy,
            masker,
        })
    }

    pub async fn viewer(&self) -> anyhow::Result<Viewer> {
        let of_stack = async || {
            let choose = || Stack::choose(&self.aws, self.stack_name.as_deref());
            let bucket = Bucket(self.stack.get_or_try_init(choose).await?.bucket.clone());
            anyhow::Ok(Store::connect(&self.aws, &bucket))
        };
        Ok(Viewer {
            queues: self.queues.clone(),
            store: self.store.get_or_try_init(of_stack).await?.clone(),
            policy: self.policy.clone(),
            deadline: self.deadline,
        })
    }

    /// The stack that uses the bucket, if exactly one is known to.
    pub async fn stack(&self) -> Option<Stack> {
        if let Some(stack) = self.stack.get() {
            return Some(stack.clone());
        }
        let mut stacks = Stack::all(&self.aws).await.ok()?;
        stacks.retain(|stack| Some(stack.bucket.as_str()) == self.bucket());
        stacks.pop().filter(|_| stacks.is_empty())
    }

    pub async fn operator(&self) -> anyhow::Result<Operator> {
        let viewer = self.viewer().await?;
        let caller = Caller::of(&self.aws).await.map(|caller| caller.name);
        let person = caller.or(std::env::var("USER").ok()).unwrap_or_else(|| "someone".to_owned());
        let observer = progress::observer(self.progress.clone());
        let operator = Operator::new(viewer, person, self.progress.clone(), observer)
            .with_payloads(Payloads::connect(&self.aws))
            .with_destinations(&self.aws);
        Ok(operator.with_lambda(aws_sdk_lambda::Client::new(&self.aws)))
    }

    /// Nothing, if none was given and no viewer has been asked for.
    pub fn bucket(&self) -> Option<&str> {
        self.store.get().map(Store::bucket)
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

/// The variable yields to flags that ask for a stack, or for several places.
fn given_bucket(global: &Global, settings: &Settings<'_>) -> anyhow::Result<Option<Bucket>> {
    let takes_variable = global.stack.is_none() && Place::all(global).len() == 1;
    let given = global.bucket.clone().or(settings.text("DLO_BUCKET").filter(|_| takes_variable));
    let bucket = given.filter(|it| !it.trim().is_empty()).map(|it| it.parse()).transpose();
    bucket.map_err(|expected| usage(format!("--bucket should be {expected}")))
}
