//! Each recording in `tests/logs`, copied until it has many letters that overlap in time.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use dlo_logs::Wanted;
use dlo_model::{
    causes::{Role, Tie},
    examples,
};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::json;

use crate::scene::{GROUP, Scene, at, source};

/// The copies begin at random in these ten minutes.
const OUTAGE_MS: i64 = 600_000;

static UUID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").expect("a pattern"));

#[derive(Deserialize)]
struct Recording {
    max_receive_count: u32,
    letters: Vec<Letter>,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Letter {
    message_id: String,
    job_id: Option<String>,
    body: String,
    first_received_at: i64,
    expect: Expected,
}

#[derive(Clone, Deserialize)]
struct Expected {
    role: String,
    tie: String,
    cause: String,
}

#[derive(Deserialize)]
struct Event {
    at: i64,
    stream: String,
    text: String,
}

impl Recording {
    /// A letter that its handler never came to is not in the log, and failed with its batch.
    fn truth(&self, letter: &Letter) -> Expected {
        let threw = self.letters.iter().find(|other| {
            other.first_received_at == letter.first_received_at && other.expect.role == "own"
        });
        match threw.filter(|_| letter.expect.role == "none") {
            Some(threw) => Expected { cause: threw.expect.cause.clone(), ..letter.expect.clone() },
            None => letter.expect.clone(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Healthy {
    InOtherStreams,
    InTheSameStreams,
}

/// A hundred lines of other work, as this recording's consumer would log them.
fn healthy_lines(scene: &mut Scene, recording: &Recording) -> Arc<[String]> {
    let first = &recording.events[0].text;
    let request = examples::uuid(&mut scene.random);
    let step = |step| format!("checked item {step} of the order, and reserved its stock");
    let steps = (0..100).map(step);
    let lines: Vec<_> = if first.starts_with("START") {
        let steps = steps.map(|it| format!("[INFO]\t2026-03-01T08:30:00.000Z\t{request}\t{it}"));
        let ends = ["START", "REPORT"].map(|word| format!("{word} RequestId: {request}"));
        between(ends, steps)
    } else if first.contains("platform.start") {
        let line = |it| json!({"timestamp": "2026-03-01T08:30:00.000Z", "level": "INFO", "requestId": request, "message": it});
        let end =
            |kind| format!(r#"{{"type":"platform.{kind}","record":{{"requestId":"{request}"}}}}"#);
        between(["start", "report"].map(end), steps.map(|it| line(it).to_string()))
    } else if first.contains("container_name") {
        let line = |it| {
            format!(
                "2026-03-01T08:30:00.000Z  INFO 1 --- [orders] [ntContainer#0-9] c.e.Stock : {it}"
            )
        };
        steps.map(|it| json!({"container_name": "orders", "log": line(it)}).to_string()).collect()
    } else {
        steps
            .map(|it| format!("08:30:00.000 [pool-1-thread-9] INFO com.example.Stock - {it}"))
            .collect()
    };
    lines.into()
}

fn between([first, last]: [String; 2], middle: impl Iterator<Item = String>) -> Vec<String> {
    [first].into_iter().chain(middle).chain([last]).collect()
}

/// When other work can be logged: in Lambda just after an invocation, and elsewhere after any line.
fn openings(recording: &Recording) -> Vec<i64> {
    let ends_invocation =
        |it: &&Event| it.text.starts_with("REPORT") || it.text.contains("platform.report");
    let ends: Vec<_> =
        recording.events.iter().filter(ends_invocation).map(|it| it.at + 1).collect();
    if ends.is_empty() { recording.events.iter().map(|it| it.at + 1).collect() } else { ends }
}

/// Adds the recording to the log with fresh ids, and 100 healthy lines for each failed attempt.
fn add_copy(scene: &mut Scene, recording: &Recording, healthy: Healthy) -> Vec<(Wanted, Expected)> {
    let began = recording.letters.iter().map(|it| it.first_received_at).min().expect("a letter");
    let shift = scene.random.i64(0..OUTAGE_MS) - began;
    let (mut random, mut fresh) = (scene.random.fork(), HashMap::new());
    let mut renamed = |text: &str| {
        let rename = |old: &Captures<'_>| {
            fresh.entry(old[0].to_owned()).or_insert_with(|| examples::uuid(&mut random)).clone()
        };
        UUID.replace_all(text, rename).into_owned()
    };
    for event in &recording.events {
        scene.put(&format!("{}{shift}", event.stream), event.at + shift, &renamed(&event.text));
    }
    let mut letters = Vec::new();
    for letter in &recording.letters {
        for _ in 0..recording.max_receive_count {
            if healthy == Healthy::InOtherStreams {
                let millisecond = scene.random.i64(0..OUTAGE_MS);
                scene.succeed(millisecond);
            } else {
                let opening = scene.random.choice(openings(recording)).expect("an event");
                let stream = format!("{}{shift}", recording.events[0].stream);
                let lines = healthy_lines(scene, recording);
                scene.cloud.world().logs.group(GROUP).put_shared(
                    &stream,
                    at(opening + shift),
                    &lines,
                );
            }
        }
        let body = renamed(&letter.body);
        let wanted = Wanted {
            message_id: renamed(&letter.message_id),
            job_id: letter.job_id.as_deref().map(&mut renamed),
            payload_ids: UUID.find_iter(&body).map(|id| id.as_str().to_owned()).collect(),
            ..scene.letter(letter.first_received_at + shift)
        };
        letters.push((wanted, recording.truth(letter)));
    }
    letters
}

#[derive(Debug, Default)]
struct Score {
    /// The letters whose cause the log has.
    findable: usize,
    right: usize,
    wrong_by_id: usize,
    wrong_by_inference: usize,
}

async fn score(
    mut scene: Scene,
    count: usize,
    name: &str,
    recording: &Recording,
    healthy: Healthy,
) -> Score {
    scene.source = Some(source(recording.max_receive_count));
    let is_lambda = recording
        .events
        .iter()
        .any(|it| it.text.contains("RequestId") || it.text.contains("platform."));
    scene.consumer.take_if(|_| !is_lambda);
    let mut letters = Vec::new();
    while letters.len() < count {
        letters.extend(add_copy(&mut scene, recording, healthy));
    }
    let (letters, expected): (Vec<_>, Vec<_>) = letters.into_iter().unzip();
    let findings = scene.sweep_thrice(&letters).await;

    let mut score = Score::default();
    for (finding, expected) in findings.iter().zip(expected) {
        score.findable += usize::from(expected.role != "none");
        let Some(finding) = finding else { continue };
        let has_role = match finding.role {
            Role::Own => expected.role == "own" || finding.tie == Tie::PayloadId,
            Role::Bystander => expected.role != "own",
            Role::InBatch => expected.role == "in_batch" || expected.tie == "time",
        };
        if has_role && !expected.cause.is_empty() && finding.error.text.contains(&expected.cause) {
            score.right += usize::from(expected.role != "none");
        } else if finding.tie == Tie::Id {
            score.wrong_by_id += 1;
        } else {
            score.wrong_by_inference += 1;
        }
    }
    println!("{name:30} {:3} calls, {score:?}", scene.calls());
    score
}

#[tokio::test(start_paused = true)]
async fn finds_the_cause_in_every_recorded_style() {
    check(&every_style(), Scene::new, 300, Healthy::InOtherStreams).await;
}

#[tokio::test(start_paused = true)]
async fn finds_it_too_when_the_log_is_too_busy_to_read_whole() {
    check(&every_style(), Scene::busy, 12, Healthy::InOtherStreams).await;
}

#[tokio::test(start_paused = true)]
async fn finds_it_for_many_letters_among_healthy_lines_in_a_busy_log() {
    let names = ["lambda-python-text", "lambda-node-json", "container-logback", "firelens-spring"];
    let paths = names.map(|name| folder().join(format!("{name}.json")));
    check(&paths, Scene::busy, 300, Healthy::InTheSameStreams).await;
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/logs")
}

fn every_style() -> Vec<PathBuf> {
    let files = fs::read_dir(folder()).expect("the recordings");
    let mut paths: Vec<_> = files.map(|it| it.expect("a recording").path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

async fn check(paths: &[PathBuf], scene: fn() -> Scene, count: usize, healthy: Healthy) {
    let mut short = Vec::new();
    for path in paths {
        let recording: Recording =
            serde_json::from_slice(&fs::read(path).expect("a recording")).expect("a recording");
        let name = path.file_stem().expect("a recording").to_string_lossy().into_owned();
        let score = score(scene(), count, &name, &recording, healthy).await;
        let is_by_time = recording.letters.iter().any(|letter| letter.expect.tie == "time");
        let percent = if is_by_time { 80 } else { 95 };
        let is_enough = score.right * 100 >= score.findable * percent;
        if !is_enough || score.wrong_by_id > 0 || score.wrong_by_inference * 100 > count * 2 {
            short.push(name);
        }
    }
    assert!(short.is_empty(), "{short:?}");
}
