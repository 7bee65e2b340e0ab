//! Letters of one shape, and the log of the Python function that failed on them for three reasons.

use std::sync::Arc;

use dlo_model::{Letter, examples};
use dlo_runtime::aws::AwsError;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::json;

use crate::World;

/// The letter whose order is `ord-N` failed with the cause at `N % causes`.
pub const FLOOD_CAUSES: [&str; 3] = [
    "KeyError: 'currency'",
    "ConnectionRefusedError: [Errno 111] Connection refused",
    "PermissionError: the API key has expired",
];
const TENANTS: [&str; 3] = ["acme", "globex", "initech"];
/// How long an environment is busy with one failure and the healthy invocation after it.
const BUSY_MS: u32 = 100;
const START_DELAY: SignedDuration = SignedDuration::from_millis(15);

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flood {
    /// The dead-letter queue, which must exist.
    pub queue: String,
    pub source_arn: String,
    pub log_group: String,
    pub letters: u32,
    /// How many of the three causes there are.
    pub causes: usize,
    pub per_second: u32,
    /// The source's `maxReceiveCount` and visibility timeout.
    pub attempts: u32,
    pub visibility_seconds: i64,
    /// For each failed attempt.
    pub healthy_lines: usize,
    pub logs_ids: bool,
    /// Whether a letter's `tenant` tells its cause.
    pub cause_follows_tenant: bool,
}

impl Default for Flood {
    fn default() -> Self {
        Self {
            queue: String::new(),
            source_arn: String::new(),
            log_group: String::new(),
            letters: 0,
            causes: FLOOD_CAUSES.len(),
            per_second: 100,
            attempts: 2,
            visibility_seconds: 30,
            healthy_lines: 100,
            logs_ids: true,
            cause_follows_tenant: false,
        }
    }
}

impl World {
    /// The last of the letters has just been dead-lettered.
    pub fn flood(&mut self, flood: &Flood) -> Result<(), AwsError> {
        let visibility = SignedDuration::from_secs(flood.visibility_seconds);
        let spacing = SignedDuration::from_secs(1) / flood.per_second.max(1).cast_signed();
        let began = self.now()
            - spacing * flood.letters.cast_signed()
            - visibility * flood.attempts.cast_signed();
        let environments = flood.per_second * BUSY_MS / 1000 + 1;
        let steps = (3..flood.healthy_lines).map(|step| {
            format!("[INFO] checked item {step} of the order, and reserved its stock\n")
        });
        let healthy = invocation(&examples::uuid(&mut self.random), steps);
        for number in 0..flood.letters {
            let received = began + spacing * number.cast_signed();
            let letter = self.flood_letter(flood, number, received);
            let failure = failure(flood, number, &letter, &examples::uuid(&mut self.random));
            let group = self.logs.group(&flood.log_group);
            for attempt in 0..flood.attempts {
                let stream = format!("[$LATEST]{attempt}-{}", number % environments);
                let at = received + visibility * attempt.cast_signed() + START_DELAY;
                group.put_shared(&stream, at, &failure);
                if flood.healthy_lines > 0 {
                    group.put_shared(&stream, at + START_DELAY, &healthy);
                }
            }
            self.queue_as_is(&flood.queue)?.restore(letter);
        }
        Ok(())
    }

    fn flood_letter(&mut self, flood: &Flood, number: u32, received: Timestamp) -> Letter {
        let tenant = if flood.cause_follows_tenant { number } else { self.random.u32(..) };
        let body = json!({
            "order_id": format!("ord-{number:06}"),
            "tenant": TENANTS[tenant as usize % TENANTS.len()],
            "total": self.random.u32(100..50_000),
        });
        let system = [
            ("SentTimestamp", (received.as_millisecond() - 5).to_string()),
            ("ApproximateFirstReceiveTimestamp", received.as_millisecond().to_string()),
            ("ApproximateReceiveCount", flood.attempts.to_string()),
            ("DeadLetterQueueSourceArn", flood.source_arn.clone()),
        ];
        Letter {
            message_id: examples::uuid(&mut self.random),
            body: body.to_string(),
            message_attributes: Vec::new(),
            system_attributes: system.map(|(name, value)| (name.to_owned(), value)).into(),
        }
    }
}

fn failure(flood: &Flood, number: u32, letter: &Letter, request: &str) -> Arc<[String]> {
    let cause = FLOOD_CAUSES[number as usize % flood.causes.clamp(1, FLOOD_CAUSES.len())];
    let id = flood.logs_ids.then(|| format!("processing message {}\n", letter.message_id));
    let error = format!(
        "[ERROR] {cause}\rTraceback (most recent call last):\r\
         \u{a0}\u{a0}File \"/var/task/app.py\", line 9, in handler\r\
         \u{a0}\u{a0}\u{a0}\u{a0}charge(order)\n"
    );
    invocation(request, id.into_iter().chain([error]))
}

fn invocation(request: &str, lines: impl Iterator<Item = String>) -> Arc<[String]> {
    let start = format!("START RequestId: {request} Version: $LATEST\n");
    let end = format!("END RequestId: {request}\n");
    let report =
        format!("REPORT RequestId: {request}\tDuration: 0.91 ms\tBilled Duration: 1 ms\t\n");
    [start].into_iter().chain(lines).chain([end, report]).collect()
}
