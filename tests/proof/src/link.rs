//! One process's connection to the world, on which it can die, freeze or lose an answer.

use std::{pin::pin, sync::Mutex, task::Poll, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use dlo_fake::{Cloud, Condition, Draft, World};
use dlo_model::{QueueArn, QueueName};
use dlo_queue::{Attributes, EntryResults, Move, Outgoing, Receipt, Receiving, Sqs};
use dlo_runtime::aws::AwsError;
use dlo_store::{ETag, Object, Objects};
use serde_json::Value;
use tokio::time::{Instant, sleep, sleep_until};

pub const BUCKET: &str = "archive";

/// A fault put into the product's own protocol, to show that the simulation notices.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sabotage {
    DeleteBeforePut,
    DropIfMatch,
    SkipTicketClaim,
}

#[derive(Default)]
pub struct State {
    /// The chance, at each call, of dying before it or after it.
    pub crash: f64,
    /// The chance of freezing for longer than any lease.
    pub freeze: f64,
    pub sabotage: Option<Sabotage>,
    /// Whether anything has happened that excuses sending a letter twice.
    pub was_struck: bool,
    pub sent: Vec<(String, String)>,
    is_dead: bool,
    frozen_until: Option<Instant>,
    unput: Vec<(String, Bytes)>,
}

impl State {
    pub fn new(crash: f64, freeze: f64, sabotage: Option<Sabotage>) -> Self {
        Self { crash, freeze, sabotage, ..Self::default() }
    }
}

pub struct Link {
    pub cloud: Cloud,
    pub state: Mutex<State>,
}

impl Link {
    /// Runs a process until it ends or dies. While it is frozen not even its timers fire.
    pub async fn run<T>(&self, process: impl Future<Output = T>) -> Option<T> {
        let mut process = pin!(process);
        loop {
            let step = std::future::poll_fn(|context| {
                match (process.as_mut().poll(context), self.state.lock().unwrap()) {
                    (Poll::Pending, state) if !state.is_dead && state.frozen_until.is_none() => {
                        Poll::Pending
                    }
                    (polled, _) => Poll::Ready(polled),
                }
            });
            if let Poll::Ready(done) = step.await {
                return Some(done);
            }
            let frozen_until = std::mem::take(&mut self.state.lock().unwrap().frozen_until);
            sleep_until(frozen_until.filter(|_| !self.state.lock().unwrap().is_dead)?).await;
        }
    }

    /// Before and after every call.
    pub async fn hazard(&self) {
        let mut random = self.cloud.world().random.fork();
        let (roll, pause) = (random.f64(), Duration::from_secs(random.u64(30..500)));
        let (dies, freezes) = {
            let mut state = self.state.lock().unwrap();
            let (dies, freezes) = (roll < state.crash, roll > 1.0 - state.freeze);
            state.is_dead |= dies;
            state.was_struck |= dies || freezes;
            state.frozen_until = state.frozen_until.or(freezes.then(|| Instant::now() + pause));
            (state.is_dead, freezes)
        };
        if dies {
            std::future::pending::<()>().await;
        }
        if freezes {
            sleep(Duration::from_millis(1)).await;
        }
    }

    async fn around<T>(
        &self,
        effect: impl Future<Output = Result<T, AwsError>>,
    ) -> Result<T, AwsError> {
        let latency = self.cloud.world().latency();
        sleep(latency).await;
        self.hazard().await;
        let is_throttled = self.cloud.world().strikes(|it| it.throttle);
        let result = if is_throttled {
            Err(AwsError::new("fake", "RequestThrottled", ""))
        } else {
            effect.await
        };
        self.hazard().await;
        let is_lost = self.cloud.world().strikes(|it| it.lost_reply);
        self.state.lock().unwrap().was_struck |= is_lost || is_throttled;
        if is_lost { Err(AwsError::new("fake", "NoReply", "")) } else { result }
    }

    async fn call<T>(
        &self,
        effect: impl FnOnce(&mut World) -> Result<T, AwsError>,
    ) -> Result<T, AwsError> {
        self.around(async { effect(&mut self.cloud.world()) }).await
    }

    fn sabotage(&self) -> Option<Sabotage> {
        self.state.lock().unwrap().sabotage
    }

    /// Lands the segments that [`Sabotage::DeleteBeforePut`] held back.
    pub fn put_late(&self) {
        for (key, bytes) in std::mem::take(&mut self.state.lock().unwrap().unput) {
            self.cloud.world().put(BUCKET, &key, bytes, Condition::None).unwrap();
        }
    }
}

#[async_trait]
impl Objects for Link {
    async fn get(&self, key: &str) -> Result<Option<Object>, AwsError> {
        self.call(|world| Ok(world.bucket(BUCKET)?.get(key).cloned())).await
    }

    async fn put(
        &self,
        key: &str,
        mut bytes: Bytes,
        expected: Option<&ETag>,
    ) -> Result<ETag, AwsError> {
        let mut condition =
            expected.map_or(Condition::Absent, |ETag(etag)| Condition::Matches(etag));
        match self.sabotage() {
            Some(Sabotage::DeleteBeforePut) if key.starts_with("letters/") => {
                self.state.lock().unwrap().unput.push((key.to_owned(), bytes));
                return Ok(ETag(String::new()));
            }
            Some(Sabotage::DropIfMatch) if expected.is_some() => condition = Condition::None,
            Some(Sabotage::SkipTicketClaim) if key.contains("/tickets") => {
                let mut json: Value = serde_json::from_slice(&bytes).unwrap();
                json["body"]["incidents"]
                    .as_object_mut()
                    .unwrap()
                    .values_mut()
                    .for_each(|it| it["claim"]["attempt"] = Value::Null);
                bytes = json.to_string().into();
            }
            _ => {}
        }
        self.call(|world| world.put(BUCKET, key, bytes, condition)).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        self.call(|world| world.list(BUCKET, prefix, false)).await
    }

    async fn folders(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        self.call(|world| world.list(BUCKET, prefix, true)).await
    }

    async fn delete(&self, keys: &[String]) -> Result<(), AwsError> {
        self.call(|world| {
            world.bucket(BUCKET).map(|objects| objects.retain(|key, _| !keys.contains(key)))
        })
        .await
    }
}

#[async_trait]
impl Sqs for Link {
    async fn url(&self, name: &QueueName, _: Option<&str>) -> Result<String, AwsError> {
        self.call(|world| world.queue(name.as_str()).map(|_| name.to_string())).await
    }

    async fn attributes(&self, url: &str) -> Result<Attributes, AwsError> {
        self.call(|world| world.attributes(url)).await
    }

    fn receive<'a>(&'a self, url: &'a str, wait: Duration, hide_for: Duration) -> Receiving<'a> {
        Box::pin(self.around(self.cloud.receive(url, 10, wait, Some(hide_for))))
    }

    async fn delete(&self, url: &str, receipts: &[&Receipt]) -> Result<EntryResults, AwsError> {
        let deleted = self
            .call(|world| world.delete(url, receipts.iter().map(|it| it.0.as_str()).collect()))
            .await;
        self.put_late();
        deleted
    }

    async fn hide(
        &self,
        url: &str,
        receipts: &[&Receipt],
        time: Duration,
    ) -> Result<EntryResults, AwsError> {
        let seconds = time.as_secs().try_into().unwrap();
        self.call(|world| {
            world.hide(url, receipts.iter().map(|it| (it.0.as_str(), seconds)).collect())
        })
        .await
    }

    async fn send_text(&self, url: &str, body: &str, _: Duration) -> Result<(), AwsError> {
        self.send(url, &[Outgoing { body, ..Outgoing::default() }]).await.map(drop)
    }

    async fn send(
        &self,
        url: &str,
        messages: &[Outgoing<'_>],
    ) -> Result<EntryResults<String>, AwsError> {
        let draft = |it: &Outgoing<'_>| Draft {
            body: it.body.to_owned(),
            attributes: it.attributes.to_vec(),
            group: it.group.map(str::to_owned),
            deduplication_id: it.deduplication_id.clone(),
            trace_header: it.trace_header.clone(),
        };
        self.call(|world| {
            let results = world.send(url, messages.iter().map(draft).collect())?;
            let taken = messages.iter().zip(&results).filter(|(_, result)| result.is_ok());
            self.state
                .lock()
                .unwrap()
                .sent
                .extend(taken.map(|(it, _)| (url.to_owned(), it.body.to_owned())));
            Ok(results)
        })
        .await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        self.call(|world| Ok(world.queue_names(prefix))).await
    }

    async fn tags(&self, url: &str) -> Result<Attributes, AwsError> {
        self.call(|world| Ok(world.queue(url)?.tags.clone())).await
    }

    async fn latest_move(&self, source: &QueueArn) -> Result<Option<Move>, AwsError> {
        self.call(|world| Ok(world.latest_move(source.as_str()))).await
    }

    async fn start_move(
        &self,
        source: &QueueArn,
        to: Option<&QueueArn>,
        per_second: i32,
    ) -> Result<(), AwsError> {
        self.call(|world| {
            world.start_move(source.as_str(), to.map(QueueArn::to_string), per_second.into())
        })
        .await
    }

    async fn cancel_move(&self, handle: &str) -> Result<(), AwsError> {
        self.call(|world| world.cancel_move(handle)).await
    }
}
