//! The stacks of this account and Region, as their functions' variables describe them.

use std::collections::BTreeMap;

use aws_sdk_lambda::primitives::Blob;
use dlo_outbound::Checkup;
use dlo_runtime::{Settings, aws::AwsError};
use serde::Deserialize;

use super::survey::Consumer;

/// A function that has one of these talks to a service.
const SECRETS: [&str; 3] = ["DLO_TRACKER_SECRET", "DLO_CHAT_SECRET", "DLO_PAGER_SECRET"];
const INVOKE: &str = "lambda:InvokeFunction";

pub struct Stack<'s> {
    pub name: &'s str,
    /// Those that read a queue, which `archive-to-s3` does only in some stacks.
    functions: Vec<&'s Consumer>,
}

/// With a `bucket`, only those that archive to it.
pub fn stacks<'s>(consumers: &'s [Consumer], bucket: Option<&str>) -> Vec<Stack<'s>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for function in consumers {
        if let Some((name, own_bucket)) =
            function.variable("DLO_STACK").zip(function.variable("DLO_BUCKET"))
            && bucket.is_none_or(|bucket| bucket == own_bucket)
        {
            by_name.entry(name).or_default().push(function);
        }
    }
    by_name.into_iter().map(|(name, functions)| Stack { name, functions }).collect()
}

impl Stack<'_> {
    /// Those of all its functions together.
    pub fn settings(&self) -> Settings<'_> {
        Settings::new(|name| self.functions.iter().find_map(|it| it.variable(name)).map(Into::into))
    }

    /// The functions do the checking: only they may read the secrets, and only from where they run
    /// does it show whether a service can be reached.
    pub async fn check_services(
        &self,
        lambda: &aws_sdk_lambda::Client,
    ) -> Vec<Result<Vec<Checkup>, String>> {
        let callers = self
            .functions
            .iter()
            .filter(|it| SECRETS.iter().any(|name| it.variable(name).is_some()));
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
