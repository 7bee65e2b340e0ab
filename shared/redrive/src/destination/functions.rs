//! Lambda functions: where their failures go, and how long those take to get there.

use std::time::Duration;

use aws_sdk_sns::types::Subscription;
use dlo_model::{QueueArn, origin::service_of};
use dlo_runtime::aws::{AwsError, Fault};

use super::{
    no_route::{NoRoute, resource_beside},
    services::Services,
    subscriptions,
};

/// Lambda waits this long before its first retry, and before its second.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_mins(1), Duration::from_mins(2)];

#[derive(Clone)]
pub struct Function {
    pub client: aws_sdk_lambda::Client,
    /// Without its version or alias.
    pub unqualified_arn: String,
    pub qualifier: Option<String>,
    pub arn: String,
    pub name: String,
    /// From an invocation to its last failure, unless it is throttled.
    pub retry_cycle: Duration,
    /// What its failure settings name, and what subscribes to the topics among them.
    failures_go_to: Vec<String>,
}

impl Function {
    pub async fn describe(services: &Services, arn: &str) -> Result<Self, AwsError> {
        let lambda = &services.lambda;
        let (unqualified_arn, qualifier) = split_qualifier(arn);
        let qualifier = qualifier.map(str::to_owned);
        let request = lambda.get_function_configuration().function_name(unqualified_arn);
        let reply = request.set_qualifier(qualifier.clone()).send().await;
        let function = reply.map_err(AwsError::of("lambda:GetFunctionConfiguration"))?;

        let request = lambda.get_function_event_invoke_config().function_name(unqualified_arn);
        let reply = request.set_qualifier(qualifier.clone()).send().await;
        let settings = match reply.map_err(AwsError::of("lambda:GetFunctionEventInvokeConfig")) {
            Ok(settings) => Some(settings),
            Err(error) if error.fault() == Fault::Missing => None,
            Err(error) => return Err(error),
        };
        let retries = settings.as_ref().and_then(|settings| settings.maximum_retry_attempts);
        let on_failure = settings.and_then(|it| it.destination_config?.on_failure?.destination);
        let dead_letter_target = function.dead_letter_config.and_then(|it| it.target_arn);

        let targets: Vec<_> = on_failure.into_iter().chain(dead_letter_target).collect();
        let subscriptions = subscriptions_if_needed(services, targets.iter()).await?;
        let reached = targets.iter().flat_map(|target| reached_by(target, &subscriptions));
        Ok(Self {
            client: lambda.clone(),
            arn: match &qualifier {
                Some(qualifier) => format!("{unqualified_arn}:{qualifier}"),
                None => unqualified_arn.to_owned(),
            },
            unqualified_arn: unqualified_arn.to_owned(),
            qualifier,
            name: function.function_name.unwrap_or_default(),
            retry_cycle: retry_cycle(function.timeout.unwrap_or(0), retries),
            failures_go_to: reached.map(str::to_owned).collect(),
        })
    }

    /// The function that a letter names, if its own settings agree.
    pub async fn confirm(
        services: &Services,
        claim: &str,
        queue: &QueueArn,
    ) -> Result<Self, NoRoute> {
        if resource_beside(queue, "lambda", claim).is_none_or(|it| !it.starts_with("function:")) {
            return Err(NoRoute::unconfirmed(claim));
        }
        match Self::describe(services, claim).await {
            Ok(function) if function.dead_letters_into(queue) => Ok(function),
            Err(error) if error.fault() != Fault::Missing => Err(error.into()),
            _ => Err(NoRoute::unconfirmed(claim)),
        }
    }

    /// The one function whose `DeadLetterConfig` leads to `queue`.
    pub async fn find(services: &Services, queue: &QueueArn) -> Result<Self, NoRoute> {
        let listed = services.lambda.list_functions().into_paginator().items().send();
        let listed = listed.try_collect().await.map_err(AwsError::of("lambda:ListFunctions"))?;
        let mut found: Vec<_> = (listed.into_iter())
            .filter_map(|it| Some((it.function_arn?, it.dead_letter_config?.target_arn?)))
            .collect();
        let targets = found.iter().map(|(_, target)| target);
        let subscriptions = subscriptions_if_needed(services, targets).await?;
        found.retain(|(_, target)| reached_by(target, &subscriptions).contains(&queue.as_str()));
        match found.as_slice() {
            [] => Err(NoRoute::NoneConfigured("function")),
            [(arn, _)] => Ok(Self::describe(services, arn).await?),
            _ => Err(NoRoute::Ambiguous(found.into_iter().map(|(arn, _)| arn).collect())),
        }
    }

    pub fn dead_letters_into(&self, queue: &QueueArn) -> bool {
        self.failures_go_to.iter().any(|arn| arn == queue.as_str())
    }
}

async fn subscriptions_if_needed(
    services: &Services,
    mut targets: impl Iterator<Item = &String>,
) -> Result<Vec<Subscription>, AwsError> {
    if targets.any(|target| service_of(target) == Some("sns")) {
        subscriptions::list(&services.sns).await
    } else {
        Ok(Vec::new())
    }
}

/// The target itself, and its subscribers if it is a topic.
fn reached_by<'a>(target: &'a str, subscriptions: &'a [Subscription]) -> Vec<&'a str> {
    let own = subscriptions.iter().filter(|it| it.topic_arn() == Some(target));
    own.filter_map(Subscription::endpoint).chain([target]).collect()
}

/// `$LATEST` is left out, because an IAM policy that names a function does not cover that spelling.
fn split_qualifier(arn: &str) -> (&str, Option<&str>) {
    const COLONS_BEFORE_QUALIFIER: usize = 7;
    match arn.rsplit_once(':').filter(|_| arn.matches(':').count() == COLONS_BEFORE_QUALIFIER) {
        Some((function, "$LATEST")) => (function, None),
        Some((function, qualifier)) => (function, Some(qualifier)),
        None => (arn, None),
    }
}

fn retry_cycle(timeout_seconds: i32, retries: Option<i32>) -> Duration {
    let attempt = Duration::from_secs(timeout_seconds.unsigned_abs().into());
    let retries = retries.and_then(|count| count.try_into().ok()).unwrap_or(RETRY_PAUSES.len());
    attempt + RETRY_PAUSES.iter().take(retries).map(|pause| *pause + attempt).sum::<Duration>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cycle_has_every_attempt_and_the_pauses_between_them() {
        let seconds = [Some(0), Some(1), Some(2), None].map(|it| retry_cycle(10, it).as_secs());
        assert_eq!(seconds, [10, 80, 210, 210]);
    }
}
