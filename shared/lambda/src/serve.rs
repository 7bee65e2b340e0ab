//! The Lambda runtime, as all three functions use it.

use std::{
    process::ExitCode,
    time::{Duration, SystemTime},
};

use dlo_runtime::{BadSettings, Deadline};
use lambda_runtime::{LambdaEvent, service_fn};
use serde::Serialize;
use serde_json::Value;
use tracing::{Level, error};
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::{
    metrics,
    tasks::{Failure, Task, tasks},
};

/// Left for the report to reach Lambda.
const REPLY_TIME: Duration = Duration::from_millis(300);
/// Less than `dlo` waits for an answer, so that a service that hangs is named.
const CHECK_TIME: Duration = Duration::from_secs(15);
const LONGEST_INVOCATION: Duration = Duration::from_mins(15);

/// Starts logging, builds the function, and handles invocations until Lambda stops the process.
pub async fn serve<F, R: Serialize>(
    start: impl AsyncFnOnce() -> Result<F, BadSettings>,
    handle: impl AsyncFn(&F, Vec<Task>, Deadline) -> Result<R, Failure>,
) -> ExitCode {
    let answer = async |function: &F, invocation: LambdaEvent<Value>, deadline| {
        handle(function, tasks(&invocation.payload)?, deadline).await
    };
    run(start, answer).await
}

/// The same, for a function that also checks its services when `dlo doctor` asks.
pub async fn serve_with_check<F, R: Serialize, C: Serialize>(
    start: impl AsyncFnOnce() -> Result<F, BadSettings>,
    handle: impl AsyncFn(&F, Vec<Task>, Deadline) -> Result<R, Failure>,
    check: impl AsyncFn(&F, Deadline) -> C,
) -> ExitCode {
    let answer = async |function: &F, invocation: LambdaEvent<Value>, deadline: Deadline| {
        if is_check(&invocation) {
            return Ok(Answer::Check {
                services: check(function, deadline.at_most(CHECK_TIME)).await,
            });
        }
        handle(function, tasks(&invocation.payload)?, deadline).await.map(Answer::Report)
    };
    run(start, answer).await
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer<R, C> {
    Report(R),
    Check { services: C },
}

/// Through the alias `check`, every event is a check. So a person who may only read can be
/// allowed to invoke that, and still cannot make the function post.
fn is_check(invocation: &LambdaEvent<Value>) -> bool {
    let alias = invocation.context.invoked_function_arn.split(':').nth(7);
    alias == Some("check") || invocation.payload["check"] == true
}

async fn run<F, R: Serialize>(
    start: impl AsyncFnOnce() -> Result<F, BadSettings>,
    answer: impl AsyncFn(&F, LambdaEvent<Value>, Deadline) -> Result<R, Failure>,
) -> ExitCode {
    start_logging();
    let function = match start().await {
        Ok(function) => function,
        Err(problems) => {
            // Lambda retries its queue for up to two days, and no other alarm would fire till then.
            metrics::failed_delivery(&Deadline::begin(Duration::ZERO));
            return fail(&problems);
        }
    };
    if std::env::var_os("AWS_LAMBDA_RUNTIME_API").is_none() {
        return fail(&"this is a Lambda function; to run it here, use `cargo lambda watch`");
    }

    let function = &function;
    let answer = &answer;
    let service = service_fn(|invocation: LambdaEvent<Value>| async move {
        let left = invocation.context.deadline().duration_since(SystemTime::now());
        // Local emulators send a duration where Lambda sends a time.
        let left = left.unwrap_or(Duration::from_millis(invocation.context.deadline));
        let deadline = Deadline::begin(left.min(LONGEST_INVOCATION).saturating_sub(REPLY_TIME));
        answer(function, invocation, deadline).await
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
