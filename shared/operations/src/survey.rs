//! A Region's queues, alarms and consumers. A call that is denied costs only what it would show.

use std::collections::BTreeMap;

use aws_config::SdkConfig;
use aws_sdk_cloudwatch::types::MetricAlarm;
use dlo_model::{QueueArn, QueueFacts, QueueName, QueueRef};
use dlo_queue::{Attributes, Queues};
use dlo_runtime::aws::AwsError;
use futures::{StreamExt, stream};

use crate::{OperationError, Stack, lookup::open_queue};

const QUEUES_READ_AT_ONCE: usize = 16;

#[derive(Default)]
pub struct Survey {
    pub queues: BTreeMap<QueueName, Surveyed>,
    /// `None` when they could not be read.
    pub alarms: Option<Vec<Alarm>>,
    pub consumers: Vec<Consumer>,
    pub not_checked: Vec<String>,
}

pub struct Surveyed {
    pub facts: QueueFacts,
    pub attributes: Attributes,
    pub tags: Attributes,
}

/// One metric of an alarm.
pub struct Alarm {
    pub name: String,
    pub queue: String,
    pub metric: String,
    pub acts: bool,
}

pub struct Consumer {
    pub queue: QueueArn,
    pub function: String,
    pub timeout_seconds: i64,
    pub window_seconds: i64,
    /// Only those of Dead Letter Office. Anyone else's may be secrets.
    variables: BTreeMap<String, String>,
}

impl Consumer {
    /// Nothing if it is empty, since that is how a template leaves one out.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

impl Surveyed {
    pub fn name(&self) -> &QueueName {
        self.facts.arn.name()
    }

    /// The queue that its redrive policy names.
    pub fn target(&self) -> Option<&QueueName> {
        Some(self.facts.redrive_policy.as_ref()?.dead_letter_queue.name())
    }

    pub fn key(&self) -> Option<&str> {
        self.attributes.get("KmsMasterKeyId").map(String::as_str).filter(|key| !key.is_empty())
    }

    /// The names of those `stacks` that watch it.
    pub fn watchers(&self, stacks: &[Stack]) -> Vec<String> {
        let watching = stacks.iter().filter(|stack| stack.watches(self.name(), &self.tags));
        watching.map(|stack| stack.name.clone()).collect()
    }

    /// Whether it is one of the queues through which a stack's functions hear of work.
    pub fn is_internal(&self) -> bool {
        self.tags.contains_key("dlo:internal")
    }
}

impl Survey {
    pub fn sources_of(&self, queue: &Surveyed) -> Vec<&Surveyed> {
        self.queues.values().filter(|it| it.target() == Some(queue.name())).collect()
    }

    pub fn is_dead_letter_queue(&self, queue: &Surveyed) -> bool {
        // Lambda, SNS and EventBridge feed dead-letter queues that no redrive policy names.
        let name = queue.name().as_str().to_ascii_lowercase().replace(['-', '_'], "");
        let is_named_like_one = queue.tags.contains_key("dlo:watch")
            || name.contains("dlq")
            || name.contains("deadletter");
        !self.sources_of(queue).is_empty() || (queue.target().is_none() && is_named_like_one)
    }
}

pub async fn survey(aws: &SdkConfig, only: Option<&QueueRef>) -> Result<Survey, OperationError> {
    let mut survey = survey_queues(aws, only).await?;
    let (alarms, consumers) = tokio::join!(alarms(aws), consumers(aws));
    survey.alarms =
        alarms.map_err(|error| survey.not_checked.push(format!("alarms ({error})"))).ok();
    survey.consumers = consumers
        .map_err(|error| survey.not_checked.push(format!("Lambda consumers ({error})")))
        .unwrap_or_default();
    Ok(survey)
}

/// With no alarms and no consumers.
pub async fn survey_queues(
    aws: &SdkConfig,
    only: Option<&QueueRef>,
) -> Result<Survey, OperationError> {
    let queues = Queues::connect(aws);
    let mut survey = Survey::default();
    let mut wanted = Vec::from_iter(only.cloned());
    if let Some(queue) = only {
        let (_, facts) = open_queue(&queues, queue).await?;
        wanted.extend(facts.redrive_policy.map(|policy| QueueRef::Arn(policy.dead_letter_queue)));
    }
    // Even for one queue, because only the others can say who shares its dead-letter queue.
    match queues.list("").await {
        Ok(all) => wanted = all,
        Err(error) if only.is_none() => return Err(error.into()),
        Err(error) => survey.not_checked.push(format!("other queues ({error})")),
    }
    let read = async |given: QueueRef| {
        let described = async { queues.open(&given).await?.0.described().await };
        let (described, tags) = tokio::join!(described, queues.tags(&given));
        described
            .map(|(facts, attributes)| Surveyed {
                facts,
                attributes,
                tags: tags.unwrap_or_default(),
            })
            .map_err(|error| (given, error))
    };
    for result in
        stream::iter(wanted).map(read).buffered(QUEUES_READ_AT_ONCE).collect::<Vec<_>>().await
    {
        match result {
            Ok(queue) => {
                survey.queues.insert(queue.facts.arn.name().clone(), queue);
            }
            Err((given, error)) if only.is_none() => {
                survey.not_checked.push(format!("{} ({error})", given.name()))
            }
            Err(_) => {}
        }
    }
    Ok(survey)
}

async fn alarms(aws: &SdkConfig) -> Result<Vec<Alarm>, AwsError> {
    let pages = aws_sdk_cloudwatch::Client::new(aws).describe_alarms().into_paginator();
    let pages: Vec<_> =
        pages.send().try_collect().await.map_err(AwsError::of("cloudwatch:DescribeAlarms"))?;
    Ok(pages.iter().flat_map(|page| page.metric_alarms().iter().flat_map(watched)).collect())
}

fn watched(alarm: &MetricAlarm) -> Vec<Alarm> {
    let in_math = alarm
        .metrics()
        .iter()
        .filter_map(|it| it.metric_stat()?.metric())
        .map(|it| (it.metric_name(), it.dimensions()));
    let of_queue =
        |(metric, dimensions): (Option<&str>, &[aws_sdk_cloudwatch::types::Dimension])| {
            Some(Alarm {
                name: alarm.alarm_name()?.to_owned(),
                queue: dimensions
                    .iter()
                    .find(|it| it.name() == Some("QueueName"))?
                    .value()?
                    .to_owned(),
                metric: metric?.to_owned(),
                acts: alarm.actions_enabled() != Some(false) && !alarm.alarm_actions().is_empty(),
            })
        };
    in_math.chain([(alarm.metric_name(), alarm.dimensions())]).filter_map(of_queue).collect()
}

async fn consumers(aws: &SdkConfig) -> Result<Vec<Consumer>, AwsError> {
    let lambda = aws_sdk_lambda::Client::new(aws);
    let mappings =
        lambda.list_event_source_mappings().into_paginator().items().send().try_collect().await;
    let mut consumers = Vec::new();
    for mapping in mappings.map_err(AwsError::of("lambda:ListEventSourceMappings"))? {
        let Some((queue, function)) =
            mapping.event_source_arn().and_then(|arn| arn.parse().ok()).zip(mapping.function_arn())
        else {
            continue;
        };
        let found = lambda.get_function_configuration().function_name(function).send().await;
        let found = match found.map_err(AwsError::of("lambda:GetFunctionConfiguration")) {
            Err(error) if error.fault() == dlo_runtime::aws::Fault::Missing => continue,
            found => found?,
        };
        let variables = found.environment.and_then(|it| it.variables).unwrap_or_default();
        consumers.push(Consumer {
            queue,
            variables: variables.into_iter().filter(|(name, _)| name.starts_with("DLO_")).collect(),
            timeout_seconds: found.timeout.unwrap_or(3).into(),
            function: found.function_name.unwrap_or_default(),
            window_seconds: mapping.maximum_batching_window_in_seconds.unwrap_or(0).into(),
        });
    }
    Ok(consumers)
}
