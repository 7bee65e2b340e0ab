//! Every queue, bucket and log group, and the faults that strike them.

use std::{collections::BTreeMap, time::Duration};

use dlo_queue::Attributes;
use dlo_runtime::aws::AwsError;
use jiff::Timestamp;

use crate::{Bucket, CloudWatchLogs, Faults, Queue, move_task::MoveTask, refusal};

pub const ACCOUNT: &str = "000000000000";

pub struct World {
    pub faults: Faults,
    pub random: fastrand::Rng,
    /// To SQS and S3, by operation.
    pub requests: BTreeMap<String, u64>,
    pub logs: CloudWatchLogs,
    pub(crate) now_ms: i64,
    pub(crate) queues: BTreeMap<String, Queue>,
    pub(crate) buckets: BTreeMap<String, Bucket>,
    pub(crate) moves: BTreeMap<String, MoveTask>,
}

/// Of a name, a URL or an ARN.
pub(crate) fn name_of(queue: &str) -> &str {
    queue.rsplit(['/', ':']).next().unwrap_or(queue)
}

impl World {
    pub(crate) fn new(seed: u64) -> Self {
        let (queues, buckets, moves) = Default::default();
        Self {
            faults: Faults::default(),
            random: fastrand::Rng::with_seed(seed),
            requests: BTreeMap::new(),
            logs: CloudWatchLogs::new(seed),
            now_ms: 0,
            queues,
            buckets,
            moves,
        }
    }

    pub fn now(&self) -> Timestamp {
        Timestamp::from_millisecond(self.now_ms).unwrap_or_default()
    }

    pub fn strikes(&mut self, chance: impl FnOnce(&Faults) -> f64) -> bool {
        self.random.f64() < chance(&self.faults)
    }

    pub fn latency(&mut self) -> Duration {
        Duration::from_millis(self.faults.latency_ms + self.random.u64(..=self.faults.jitter_ms))
    }

    pub fn create_queue(
        &mut self,
        name: &str,
        attributes: Attributes,
    ) -> Result<&mut Queue, AwsError> {
        let arn = format!("arn:aws:sqs:us-east-1:{ACCOUNT}:{name}")
            .parse()
            .map_err(|_| refusal("InvalidParameterValue"))?;
        Ok(self.queues.entry(name.to_owned()).or_insert_with(|| Queue::new(arn, attributes)))
    }

    pub fn delete_queue(&mut self, queue: &str) -> Result<(), AwsError> {
        self.queues.remove(name_of(queue)).map(drop).ok_or_else(|| refusal("QueueDoesNotExist"))
    }

    pub fn queue(&mut self, queue: &str) -> Result<&mut Queue, AwsError> {
        self.advance_moves();
        self.queue_as_is(queue)
    }

    pub(crate) fn queue_as_is(&mut self, queue: &str) -> Result<&mut Queue, AwsError> {
        let queue =
            self.queues.get_mut(name_of(queue)).ok_or_else(|| refusal("QueueDoesNotExist"))?;
        queue.advance(self.now_ms);
        Ok(queue)
    }

    pub fn queue_names(&self, prefix: &str) -> Vec<String> {
        self.queues.keys().filter(|name| name.starts_with(prefix)).cloned().collect()
    }

    pub fn attributes(&mut self, queue: &str) -> Result<Attributes, AwsError> {
        let (now, lag) = (self.now_ms, self.faults.count_lag_ms);
        let queue = self.queue(queue)?;
        let depth = queue.depth(now, lag);
        let counts = [("", depth.visible), ("NotVisible", depth.in_flight), ("Delayed", 0)];
        let counts = counts
            .map(|(name, count)| (format!("ApproximateNumberOfMessages{name}"), count.to_string()));
        Ok(queue
            .attributes
            .clone()
            .into_iter()
            .chain(counts)
            .chain([("QueueArn".to_owned(), queue.arn.to_string())])
            .collect())
    }
}
