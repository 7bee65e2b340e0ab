//! One account and Region, opened with a person's credentials.

use std::time::Duration;

use aws_config::SdkConfig;
use dlo_logs::Logs;
use dlo_model::{QueueRef, mask::Masker, wording::Renderer};
use dlo_operations::{
    Operator, Stack, Viewer,
    doctor::{Examination, examine},
};
use dlo_queue::Queues;
use dlo_redrive::Observer;
use dlo_runtime::{Bucket, Deadline, Settings};
use dlo_store::{Payloads, Store};
use dlo_sweep::{LogAccess, Patience, Policy, Progress, Searcher};
use jiff::Timestamp;
use tokio::sync::OnceCell;

use crate::{
    Place,
    credentials::{self, Caller},
    failure::usage,
};

/// Longer than any redrive: a million letters at two a second.
const LONGEST_RUN: Duration = Duration::from_hours(7 * 24);

/// The clock of a command, or of a request for a page, that starts now.
pub fn begin() -> Deadline {
    Deadline::begin(LONGEST_RUN)
}

/// Which archive to read.
#[derive(Clone)]
pub enum Archive {
    /// That of the only stack in the account and Region.
    OfOnlyStack,
    OfStack(String),
    In(Bucket),
}

pub struct Connection {
    pub aws: SdkConfig,
    pub queues: Queues,
    pub policy: Policy,
    masker: Masker,
    archive: Archive,
    stack: OnceCell<Stack>,
    /// Unless a bucket was given, it is found when it is first needed.
    store: OnceCell<Store>,
    caller: OnceCell<Option<Caller>>,
}

impl Connection {
    /// With no Region in `place`, that of `queue` comes before that of the profile.
    pub async fn open(
        place: &Place,
        archive: Archive,
        queue: Option<&QueueRef>,
    ) -> anyhow::Result<Self> {
        let (policy, masker) = read_settings()?;
        let aws = credentials::load(place, queue).await?;
        let store = match &archive {
            Archive::In(bucket) => Some(Store::connect(&aws, bucket)),
            Archive::OfOnlyStack | Archive::OfStack(_) => None,
        };
        Ok(Self {
            queues: Queues::connect(&aws),
            stack: OnceCell::new(),
            store: OnceCell::new_with(store),
            caller: OnceCell::new(),
            aws,
            policy,
            masker,
            archive,
        })
    }

    pub async fn viewer(&self, deadline: Deadline) -> anyhow::Result<Viewer> {
        let of_stack = async || {
            let name = if let Archive::OfStack(name) = &self.archive { Some(name) } else { None };
            let choose = || Stack::choose(&self.aws, name.map(String::as_str));
            let bucket = Bucket(self.stack.get_or_try_init(choose).await?.bucket.clone());
            anyhow::Ok(Store::connect(&self.aws, &bucket))
        };
        Ok(Viewer {
            queues: self.queues.clone(),
            store: self.store.get_or_try_init(of_stack).await?.clone(),
            policy: self.policy.clone(),
            deadline,
        })
    }

    pub async fn operator(
        &self,
        deadline: Deadline,
        progress: Progress,
        observer: Observer,
    ) -> anyhow::Result<Operator> {
        let viewer = self.viewer(deadline).await?;
        let caller = self.caller().await.map(|caller| caller.name.clone());
        let person = caller.or(std::env::var("USER").ok()).unwrap_or_else(|| "someone".to_owned());
        let operator = Operator::new(viewer, person, progress, observer)
            .with_payloads(Payloads::connect(&self.aws))
            .with_destinations(&self.aws);
        Ok(operator.with_lambda(aws_sdk_lambda::Client::new(&self.aws)))
    }

    /// Without a `group`, that of the Lambda function which reads the source queue is searched.
    pub fn logs(&self, group: Option<String>, patience: Patience) -> LogAccess {
        LogAccess { logs: Logs::connect(&self.aws), searcher: Searcher::Person { group, patience } }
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

    /// Nothing, if none was given and no viewer has been asked for.
    pub fn bucket(&self) -> Option<&str> {
        self.store.get().map(Store::bucket)
    }

    pub fn renderer(&self, now: Timestamp) -> Renderer<'_> {
        Renderer { masker: &self.masker, bucket: self.bucket().unwrap_or_default(), now }
    }

    /// Of the stack or the bucket that was asked for, or else of all that bear on `only`.
    pub async fn examine(
        &self,
        only: Option<&QueueRef>,
        deadline: Deadline,
    ) -> anyhow::Result<Examination> {
        let bucket = match self.archive {
            Archive::OfOnlyStack => None,
            _ => Some(self.viewer(deadline).await?.store.bucket().to_owned()),
        };
        let local = Settings::from_env();
        Ok(examine(&self.aws, only, bucket.as_deref(), local, &deadline).await?)
    }

    pub async fn caller(&self) -> Option<&Caller> {
        self.caller.get_or_init(|| Caller::of(&self.aws)).await.as_ref()
    }
}

fn read_settings() -> anyhow::Result<(Policy, Masker)> {
    let mut settings = Settings::from_env();
    let read = (Policy::read(&mut settings), settings.masker());
    settings.finish(|| Some(read)).map_err(|problems| usage(problems.to_string()))
}
