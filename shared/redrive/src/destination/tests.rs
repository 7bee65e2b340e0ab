//! The sender, on a paused clock, against a queue that is slow and unkind.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use dlo_model::{QueueArn, QueueName, Record};
use dlo_queue::{
    Attributes, EntryError, EntryResults, Move, Outgoing, Queues, Receipt, Receiving, Sqs,
};
use dlo_runtime::{Deadline, aws::AwsError};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::{Directory, Sender, route::Route};
use crate::RedriveError;

const ACCOUNT: &str = "arn:aws:sqs:us-east-1:000000000000";

/// The fractions are chances, for each call or entry.
#[derive(Default)]
struct Sink {
    throttled: f64,
    entry_fails: f64,
    /// The numbers of the letters that each call delivered.
    calls: Mutex<Vec<Vec<usize>>>,
}

#[async_trait]
impl Sqs for Sink {
    async fn send(&self, _: &str, sent: &[Outgoing<'_>]) -> Result<EntryResults<String>, AwsError> {
        sleep(Duration::from_millis(fastrand::u64(20..120))).await;
        if fastrand::f64() < self.throttled {
            return Err(AwsError::new("sqs:SendMessage", "RequestThrottled", ""));
        }
        let answer = |message: &Outgoing<'_>| {
            let error = EntryError { code: "InternalError".to_owned(), is_permanent: false };
            (fastrand::f64() >= self.entry_fails).then(|| message.body.to_owned()).ok_or(error)
        };
        let results: Vec<_> = sent.iter().map(answer).collect();
        let numbers = results.iter().flatten().map(|body| body.parse().unwrap());
        self.calls.lock().unwrap().push(numbers.collect());
        Ok(results)
    }

    async fn url(&self, name: &QueueName, _: Option<&str>) -> Result<String, AwsError> {
        Ok(name.to_string())
    }

    async fn attributes(&self, name: &str) -> Result<Attributes, AwsError> {
        let depth = ("ApproximateNumberOfMessages".to_owned(), "0".to_owned());
        Ok([("QueueArn".to_owned(), format!("{ACCOUNT}:{name}")), depth].into())
    }

    fn receive<'a>(&'a self, _: &'a str, _: Duration, _: Duration) -> Receiving<'a> {
        unreachable!()
    }

    async fn delete(&self, _: &str, _: &[&Receipt]) -> Result<EntryResults, AwsError> {
        unreachable!()
    }

    async fn hide(&self, _: &str, _: &[&Receipt], _: Duration) -> Result<EntryResults, AwsError> {
        unreachable!()
    }

    async fn send_text(&self, _: &str, _: &str, _: Duration) -> Result<(), AwsError> {
        unreachable!()
    }

    async fn list(&self, _: &str) -> Result<Vec<String>, AwsError> {
        unreachable!()
    }

    async fn tags(&self, _: &str) -> Result<Attributes, AwsError> {
        unreachable!()
    }

    async fn latest_move(&self, _: &QueueArn) -> Result<Option<Move>, AwsError> {
        unreachable!()
    }

    async fn start_move(&self, _: &QueueArn, _: Option<&QueueArn>, _: i32) -> Result<(), AwsError> {
        unreachable!()
    }

    async fn cancel_move(&self, _: &str) -> Result<(), AwsError> {
        unreachable!()
    }
}

/// Each group has ten letters in a row.
fn letter(number: usize) -> Record<'static> {
    let line = json!({
        "v": 1,
        "message_id": number.to_string(),
        "queue_arn": format!("{ACCOUNT}:dlq"),
        "sent_at": "2026-03-01T00:00:00Z",
        "archived_at": "2026-03-01T00:00:00Z",
        "fingerprint": "",
        "incident_id": "0123456789",
        "system_attributes": {"MessageGroupId": (number / 10).to_string()},
        "message_attributes": [],
        "body": number.to_string(),
    });
    serde_json::from_value(line).unwrap()
}

/// Sends in steps, as a runner does. Returns the letters that each call delivered.
async fn send_all(sink: Sink, queue: &str, count: usize) -> Result<Vec<Vec<usize>>, RedriveError> {
    fastrand::seed(7);
    let sink = Arc::new(sink);
    let destination = Directory::new(Queues::over(sink.clone())).open(queue).await?;
    let route = Route::named(destination, &format!("{ACCOUNT}:dlq").parse().unwrap());
    let mut sender = Sender::new(500.0, Deadline::begin(Duration::from_hours(1)));
    let letters: Vec<_> = (0..count).map(letter).collect();
    for step in letters.chunks(500) {
        let mut unsent: Vec<_> = step.iter().map(|letter| (letter, &route)).collect();
        while !unsent.is_empty() {
            let mut answers = Vec::new();
            sender.send(&async || Ok(()), &unsent, &mut answers).await?;
            let mut answers = answers.iter();
            unsent.retain(|_| answers.next().unwrap().is_none());
            // For the journal.
            sleep(Duration::from_millis(60)).await;
        }
    }
    Ok(sink.calls.lock().unwrap().clone())
}

#[tokio::test(start_paused = true)]
async fn slow_calls_do_not_lower_the_rate() {
    for queue in ["orders", "orders.fifo"] {
        let began_at = Instant::now();
        let calls = send_all(Sink::default(), queue, 10_000).await.unwrap();
        let seconds = began_at.elapsed().as_secs_f64();
        assert!((19.0..=21.0).contains(&seconds), "{queue}: {seconds}");
        assert_eq!(calls.concat().len(), 10_000);
        assert!(calls.len() <= 1_100, "{queue}: {}", calls.len());
    }
}

#[tokio::test(start_paused = true)]
async fn no_letter_overtakes_one_of_its_group_that_was_throttled_or_refused() {
    let sink = Sink { throttled: 0.2, entry_fails: 0.25, ..Sink::default() };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for number in send_all(sink, "orders.fifo", 2_000).await.unwrap().concat() {
        groups.entry(number / 10).or_default().push(number % 10);
    }
    assert!(groups.values().any(|arrived| arrived.len() < 10));
    for arrived in groups.values() {
        assert_eq!(*arrived, (0..arrived.len()).collect::<Vec<_>>());
    }
}

#[tokio::test(start_paused = true)]
async fn a_lasting_throttle_loses_and_repeats_nothing() {
    let sink = Sink { throttled: 0.9, ..Sink::default() };
    let mut arrived = send_all(sink, "orders.fifo", 1_000).await.unwrap().concat();
    arrived.sort_unstable();
    assert_eq!(arrived, (0..1_000).collect::<Vec<_>>());
}

#[tokio::test(start_paused = true)]
async fn a_destination_that_takes_nothing_ends_the_run() {
    let ended = send_all(Sink { throttled: 1.0, ..Sink::default() }, "orders", 10).await;
    assert!(matches!(ended, Err(RedriveError::Throttled)));
}
