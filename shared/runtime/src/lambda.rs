//! The Lambda runtime, as all three functions use it.

use std::{
    collections::BTreeSet,
    process::ExitCode,
    time::{Duration, SystemTime},
};

use aws_lambda_events::sqs::{SqsBatchResponse, SqsEvent};
use dlo_model::{QueueName, QueueRef, event::Event};
use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tracing::{Level, error};
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::{BadSettings, Run};

/// Left for the report to reach Lambda.
const REPLY_TIME: Duration = Duration::from_millis(300);
const LONGEST_INVOCATION: Duration = Duration::from_mins(15);

/// One thing that an invocation was asked to do.
#[derive(Debug, Clone)]
pub struct Task {
    pub event: Event,
    /// Set when it came from SQS, which will bring it again if it is reported as failed.
    pub message_id: Option<String>,
}

/// An invocation that failed as a whole, with a stable `errorType`.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    BadEvent(&'static str),
    /// So that Lambda retries an event that SQS will not.
    #[error("{0}")]
    NotDelivered(String),
}

impl From<Failure> for Diagnostic {
    fn from(failure: Failure) -> Self {
        let error_type = match failure {
            Failure::BadEvent(_) => "BadEvent",
            Failure::NotDelivered(_) => "NotDelivered",
        };
        Self { error_type: error_type.to_owned(), error_message: failure.to_string() }
    }
}

/// The SQS messages to bring again, in the form that Lambda reads from a report.
#[derive(Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Retries(SqsBatchResponse);

impl Retries {
    pub fn add(&mut self, task: &Task) {
        if let Some(id) = &task.message_id {
            self.0.add_failure(id);
        }
    }

    /// Adds every nudge about `queue`.
    pub fn add_nudges(&mut self, tasks: &[Task], queue: &QueueName) {
        let is_about = |task: &&Task| matches!(&task.event, Event::Nudge(about) if about == queue);
        tasks.iter().filter(is_about).for_each(|task| self.add(task));
    }
}

/// The queues whose ledgers `tasks` ask to have looked at, each once. With none `watched` by name,
/// "every queue" is every one that `swept` finds.
pub async fn nudged<E: std::fmt::Display>(
    tasks: &[Task],
    watched: &[QueueRef],
    swept: impl Future<Output = Result<Vec<QueueName>, E>>,
) -> Result<BTreeSet<QueueName>, Failure> {
    let named = |task: &Task| {
        if let Event::Nudge(queue) = &task.event { Some(queue.clone()) } else { None }
    };
    let mut queues: BTreeSet<_> = tasks.iter().filter_map(named).collect();
    if tasks.iter().any(|task| matches!(task.event, Event::Everything | Event::Schedule)) {
        queues.extend(watched.iter().map(|it| it.name().clone()));
        if watched.is_empty() {
            queues.extend(swept.await.map_err(|error| Failure::NotDelivered(error.to_string()))?);
        }
    }
    Ok(queues)
}

pub fn tasks(payload: &Value) -> Result<Vec<Task>, Failure> {
    if payload["Records"][0]["eventSource"] != "aws:sqs" {
        let events = Event::all_in(payload).ok_or(Failure::BadEvent(
            "the event is not an alarm's change of state, a schedule or a nudge; \
             send `{}` to do what is due for every watched queue",
        ))?;
        return Ok(events.into_iter().map(|event| Task { event, message_id: None }).collect());
    }
    let malformed =
        || Failure::BadEvent("the event is from SQS, but is not a batch of messages with ids");
    let batch = SqsEvent::deserialize(payload).map_err(|_| malformed())?;
    (batch.records.into_iter())
        .map(|message| {
            let event = Event::of_body(message.body.as_deref().unwrap_or_default());
            Ok(Task { event, message_id: Some(message.message_id.ok_or_else(malformed)?) })
        })
        .collect()
}

/// Starts logging, builds the function, and handles invocations until Lambda stops the process.
pub async fn serve<F, R: Serialize>(
    start: impl AsyncFnOnce() -> Result<F, BadSettings>,
    handle: impl AsyncFn(&F, Vec<Task>, Run) -> Result<R, Failure>,
) -> ExitCode {
    start_logging();
    let function = match start().await {
        Ok(function) => function,
        Err(problems) => return fail(&problems),
    };
    if std::env::var_os("AWS_LAMBDA_RUNTIME_API").is_none() {
        return fail(&"this is a Lambda function; to run it here, use `cargo lambda watch`");
    }

    let (function, handle) = (&function, &handle);
    let service = service_fn(|invocation: LambdaEvent<Value>| async move {
        let left = invocation.context.deadline().duration_since(SystemTime::now());
        // Local emulators send a duration where Lambda sends a time.
        let left = left.unwrap_or(Duration::from_millis(invocation.context.deadline));
        let run = Run::begin(left.min(LONGEST_INVOCATION).saturating_sub(REPLY_TIME));
        handle(function, tasks(&invocation.payload)?, run).await
    });
    match lambda_runtime::run(service).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => fail(&error),
    }
}

fn fail(error: &dyn std::fmt::Display) -> ExitCode {
    error!("{error}");
    ExitCode::FAILURE
}

/// The level is fixed, because at lower ones the runtime and the SDK log whole payloads.
fn start_logging() {
    let levels = Targets::new().with_default(Level::INFO).with_target("aws_", Level::WARN);
    let json = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false);
    tracing_subscriber::registry().with(json).with(levels).init();
}
