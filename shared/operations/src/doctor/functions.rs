//! Each stack's functions, whose variables say which services it has.

use std::collections::BTreeMap;

use aws_sdk_lambda::primitives::Blob;
use dlo_outbound::Checkup;
use dlo_runtime::{Settings, aws::AwsError};
use serde::Deserialize;

use crate::survey::Consumer;

/// A function that has one of these talks to a service.
const SECRETS: [&str; 3] = ["DLO_TRACKER_SECRET", "DLO_CHAT_SECRET", "DLO_PAGER_SECRET"];
const INVOKE: &str = "lambda:InvokeFunction";

pub struct Functions<'s> {
    pub stack: &'s str,
    pub bucket: &'s str,
    /// Those that read a queue, which `archive-to-s3` does only in some stacks.
    all: Vec<&'s Consumer>,
}

pub fn by_stack(consumers: &[Consumer]) -> Vec<Functions<'_>> {
    let mut stacks = BTreeMap::<_, Vec<_>>::new();
    for function in consumers {
        if let Some(key) = function.variable("DLO_STACK").zip(function.variable("DLO_BUCKET")) {
            stacks.entry(key).or_default().push(function);
        }
    }
    stacks.into_iter().map(|((stack, bucket), all)| Functions { stack, bucket, all }).collect()
}

impl Functions<'_> {
    /// Those of them all together.
    pub fn settings(&self) -> Settings<'_> {
        Settings::new(|name| self.all.iter().find_map(|it| it.variable(name)).map(Into::into))
    }

    /// The functions do the checking: only they may read the secrets, and only from where they run
    /// does it show whether a service can be reached.
    pub async fn check_services(
        &self,
        lambda: &aws_sdk_lambda::Client,
    ) -> Vec<Result<Vec<Checkup>, String>> {
        let callers =
            self.all.iter().filter(|it| SECRETS.iter().any(|name| it.variable(name).is_some()));
        let ask = async |Consumer { function, .. }: &Consumer| {
            ask_to_check(lambda, function).await.map_err(|error| {
                format!("the services of {function} ({error}; this needs the ReadPolicy of a stack of this release)")
            })
        };
        futures::future::join_all(callers.map(|function| ask(function))).await
    }
}

async fn ask_to_check(
    lambda: &aws_sdk_lambda::Client,
    function: &str,
) -> Result<Vec<Checkup>, AwsError> {
    #[derive(Deserialize)]
    struct Answer {
        services: Vec<Checkup>,
    }
    let request = lambda.invoke().function_name(format!("{function}:check"));
    let reply = request.payload(Blob::new(r#"{"check": true}"#)).send().await;
    let payload = reply.map_err(AwsError::of(INVOKE))?.payload.unwrap_or_default();
    let answer: Answer = serde_json::from_slice(payload.as_ref())
        .map_err(|_| AwsError::new(INVOKE, "FunctionError", "its log says why it failed"))?;
    Ok(answer.services)
}
