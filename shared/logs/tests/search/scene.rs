//! A consumer's log in the fake, and the letters that it failed.

use std::{sync::Arc, time::Duration};

use dlo_fake::Cloud;
use dlo_logs::{Budget, LambdaConsumer, Logs, Lookup, Search, Searched, Wanted};
use dlo_model::{causes::Finding, examples, ledger::SourceSettings};
use dlo_runtime::Deadline;
use futures::FutureExt;
use jiff::{SignedDuration, Timestamp};

pub const GROUP: &str = "/aws/lambda/charge";
pub const CALLS: u32 = 280;
pub const VISIBILITY_MS: i64 = 30_000;

pub struct Scene {
    pub cloud: Cloud,
    pub random: fastrand::Rng,
    pub source: Option<SourceSettings>,
    pub consumer: Option<LambdaConsumer>,
    logs: Logs,
    healthy: Arc<[String]>,
}

/// So many milliseconds into the hour before the search.
pub fn at(millisecond: i64) -> Timestamp {
    examples::NOW - SignedDuration::from_hours(1) + SignedDuration::from_millis(millisecond)
}

pub fn source(max_receive_count: u32) -> SourceSettings {
    SourceSettings {
        visibility_timeout: SignedDuration::from_millis(VISIBILITY_MS),
        retention: SignedDuration::from_hours(96),
        max_receive_count: Some(max_receive_count),
    }
}

pub fn lambda() -> LambdaConsumer {
    LambdaConsumer {
        name: "charge".to_owned(),
        log_group: GROUP.to_owned(),
        deployed_at: None,
        timeout: SignedDuration::from_secs(25),
        batching_window: SignedDuration::ZERO,
        batch_size: 10,
        reports_item_failures: false,
    }
}

/// What Python's runtime logs for an exception that the handler did not catch.
pub fn thrown(error: &str) -> String {
    format!(
        "[ERROR] {error}\nTraceback (most recent call last):\n  File \"app.py\", line 9, in handler"
    )
}

pub fn finding(lookup: &Lookup) -> Option<&Finding> {
    match lookup {
        Lookup::Found(finding) => Some(finding),
        Lookup::NothingFound | Lookup::Unfinished => None,
    }
}

/// Each lookup in a few words, to compare with what is expected.
pub fn told(searched: &Searched) -> Vec<String> {
    let tell = |lookup: &Lookup| match lookup {
        Lookup::Found(it) => format!("{:?} by {:?}: {}", it.role, it.tie, it.error.text),
        Lookup::NothingFound => "nothing".to_owned(),
        Lookup::Unfinished => "unfinished".to_owned(),
    };
    searched.lookups.iter().map(tell).collect()
}

impl Scene {
    /// A Lambda consumer whose letters get two attempts, and whose log takes a second to answer.
    pub fn new() -> Self {
        let cloud = Cloud::new(1, examples::NOW);
        cloud.world().logs.faults.latency_ms = 1_000;
        cloud.world().logs.group(GROUP);
        let steps = (0..97)
            .map(|step| format!("[INFO] checked item {step} of the order, and reserved its stock"));
        let (start, end) =
            ("START RequestId: 1 Version: $LATEST", ["END RequestId: 1", "REPORT RequestId: 1"]);
        Self {
            logs: Logs::over(Arc::new(cloud.clone())),
            cloud,
            random: fastrand::Rng::with_seed(1),
            source: Some(source(2)),
            consumer: Some(lambda()),
            healthy: [start.to_owned()]
                .into_iter()
                .chain(steps)
                .chain(end.map(str::to_owned))
                .collect(),
        }
    }

    /// The same, with a log that fills a page every ten seconds for the first twelve minutes.
    pub fn busy() -> Self {
        let mut scene = Self::new();
        (-600..7_200).for_each(|step| scene.succeed(step * 100 + 50));
        scene
    }

    /// It was archived a little after its last attempt timed out.
    pub fn letter(&mut self, first_received_ms: i64) -> Wanted {
        let attempts = self.source.and_then(|source| source.max_receive_count).unwrap_or(2);
        Wanted {
            message_id: examples::uuid(&mut self.random),
            job_id: None,
            payload_ids: Vec::new(),
            sent_at: at(first_received_ms - 10),
            first_received_at: Some(at(first_received_ms)),
            archived_at: at(first_received_ms + (i64::from(attempts) + 1) * VISIBILITY_MS),
            is_fifo: false,
        }
    }

    pub fn put(&self, stream: &str, millisecond: i64, text: &str) {
        self.cloud.world().logs.group(GROUP).put(stream, at(millisecond), text);
    }

    /// An invocation in an environment of its own. Each line has its time after the start.
    pub fn invoke(&mut self, start_ms: i64, lines: &[(i64, &str)]) {
        let request = examples::uuid(&mut self.random);
        self.put(&request, start_ms, &format!("START RequestId: {request} Version: $LATEST"));
        for (delay, line) in lines {
            self.put(&request, start_ms + delay, line);
        }
        let end_ms = start_ms + lines.last().map_or(0, |(delay, _)| *delay) + 1;
        self.put(&request, end_ms, &format!("END RequestId: {request}"));
        self.put(&request, end_ms, &format!("REPORT RequestId: {request}\tDuration: 9 ms"));
    }

    /// A healthy invocation of 100 lines.
    pub fn succeed(&mut self, millisecond: i64) {
        let stream = format!("healthy-{}", self.random.u8(..8));
        self.cloud.world().logs.group(GROUP).put_shared(&stream, at(millisecond), &self.healthy);
    }

    /// A healthy invocation that logs nothing of its own.
    pub fn succeed_quietly(&mut self, millisecond: i64) {
        let stream = format!("quiet-{}", self.random.u8(..40));
        self.put(&stream, millisecond, "START RequestId: 1 Version: $LATEST");
        self.put(&stream, millisecond, "REPORT RequestId: 1");
    }

    pub async fn search(&self, letters: &[Wanted]) -> Searched {
        self.search_with(letters, &mut self.budget(CALLS)).await
    }

    pub async fn search_with(&self, letters: &[Wanted], budget: &mut Budget) -> Searched {
        let search =
            Search { group: GROUP, letters, source: self.source, consumer: self.consumer.as_ref() };
        // A sweep runs in a spawned task, so the search must be `Send`.
        self.logs.search(search, budget).boxed().await
    }

    pub fn budget(&self, calls: u32) -> Budget {
        Budget { calls, deadline: Deadline::new(1, self.cloud.now(), Duration::from_secs(65)) }
    }

    /// Searches up to three times for what has not been found, as three sweeps would.
    pub async fn sweep_thrice(&self, letters: &[Wanted]) -> Vec<Option<Finding>> {
        let mut findings = vec![None; letters.len()];
        let mut waiting: Vec<_> = (0..letters.len()).collect();
        for _ in 0..3 {
            let asked: Vec<_> = waiting.iter().map(|&index| letters[index].clone()).collect();
            let lookups = self.search(&asked).await.lookups;
            let mut lookups = lookups.iter();
            waiting.retain(|&index| {
                let lookup = lookups.next().expect("a lookup for each letter");
                findings[index] = finding(lookup).cloned();
                matches!(lookup, Lookup::Unfinished)
            });
        }
        findings
    }

    pub fn calls(&self) -> u64 {
        self.cloud.world().logs.calls.get("FilterLogEvents").copied().unwrap_or(0)
    }
}
