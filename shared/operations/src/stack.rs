//! The stacks of an account and Region, as CloudFormation describes them.

use std::collections::BTreeMap;

use aws_config::SdkConfig;
use aws_sdk_cloudformation::{
    Client,
    types::{StackStatus, StackSummary},
};
use dlo_model::{QueueArn, QueueName, QueueRef, ledger::tags::asks_to_be_watched};
use dlo_queue::Attributes;
use dlo_runtime::aws::{AwsError, Fault};
use wildmatch::WildMatch;

use crate::OperationError;

/// The template's description has it, also inside a CDK stack's own.
const PRODUCT: &str = "Dead Letter Office";

#[derive(Debug, Clone)]
pub struct Stack {
    pub name: String,
    pub bucket: String,
    pub(crate) archiver: String,
    parameters: BTreeMap<String, String>,
    outputs: BTreeMap<String, String>,
}

impl Stack {
    /// Those that the caller may describe, by name.
    pub async fn all(aws: &SdkConfig) -> Result<Vec<Self>, AwsError> {
        let client = Client::new(aws);
        let (mut stacks, mut denied) = (Vec::new(), None);
        for name in candidates(&client).await? {
            match Self::describe(&client, &name).await {
                Ok(stack) => stacks.extend(stack),
                // Each stack's ReadPolicy shows only that stack.
                Err(error) if error.fault() == Fault::Forbidden => denied = Some(error),
                Err(error) => return Err(error),
            }
        }
        stacks.sort_by(|a, b| a.name.cmp(&b.name));
        denied.filter(|_| stacks.is_empty()).map_or(Ok(stacks), Err)
    }

    /// The stack of this `name`, or else the only one there is.
    pub async fn choose(aws: &SdkConfig, name: Option<&str>) -> Result<Self, OperationError> {
        let names = |stacks: Vec<Self>| stacks.into_iter().map(|stack| stack.name).collect();
        if let Some(name) = name {
            if let Some(stack) = Self::describe(&Client::new(aws), name).await? {
                return Ok(stack);
            }
            let others = Self::all(aws).await.map(names).unwrap_or_default();
            return Err(OperationError::NoSuchStack { given: name.to_owned(), others });
        }
        let mut all = Self::all(aws).await.map_err(OperationError::CannotFindStack)?;
        if all.len() > 1 {
            return Err(OperationError::SeveralStacks(names(all)));
        }
        all.pop().ok_or(OperationError::NoStack)
    }

    /// Nothing, if there is no such stack or it is not ours.
    async fn describe(client: &Client, name: &str) -> Result<Option<Self>, AwsError> {
        let reply = client.describe_stacks().stack_name(name).send().await;
        let described = match reply.map_err(AwsError::of("cloudformation:DescribeStacks")) {
            // That is how CloudFormation says that a stack does not exist.
            Err(error) if error.code == "ValidationError" => None,
            reply => reply?.stacks.and_then(|mut stacks| stacks.pop()),
        };
        Ok(described.and_then(Self::read))
    }

    fn read(described: aws_sdk_cloudformation::types::Stack) -> Option<Self> {
        let outputs = described.outputs?.into_iter();
        let outputs: BTreeMap<_, _> =
            outputs.filter_map(|it| it.output_key.zip(it.output_value)).collect();
        let parameters = described.parameters?.into_iter();
        Some(Self {
            name: described.stack_name?,
            bucket: outputs.get("BucketName")?.clone(),
            archiver: outputs.get("ArchiveFunctionName")?.clone(),
            parameters: parameters
                .filter_map(|it| it.parameter_key.zip(it.parameter_value))
                .collect(),
            outputs,
        })
    }

    pub(crate) fn parameter(&self, name: &str) -> &str {
        self.parameters.get(name).map_or("", String::as_str)
    }

    pub(crate) fn output(&self, name: &str) -> Option<&str> {
        self.outputs.get(name).map(String::as_str)
    }

    pub(crate) fn created(&self, queue: &QueueArn) -> bool {
        ["SourceQueueArn", "DeadLetterQueueArn"]
            .iter()
            .any(|it| self.output(it) == Some(queue.as_str()))
    }

    pub(crate) fn watches(&self, queue: &QueueName, tags: &Attributes) -> bool {
        let names = self.listed().filter_map(|arn| arn.rsplit(':').next());
        names.map(WildMatch::new).any(|name| name.matches(queue.as_str()))
            || (self.parameter("WatchTagged") == "true" && asks_to_be_watched(tags))
    }

    /// The queues that it watches by name, and not through a pattern or a tag.
    pub(crate) fn named_queues(&self) -> Vec<QueueRef> {
        self.listed().filter_map(|arn| arn.parse().ok()).collect()
    }

    fn listed(&self) -> impl Iterator<Item = &str> {
        let adopted = self.parameter("WatchQueues").split(',').filter(|arn| !arn.is_empty());
        self.output("DeadLetterQueueArn").into_iter().chain(adopted)
    }
}

/// The names of the stacks that may be ours. Describing every stack would need access to them all.
async fn candidates(client: &Client) -> Result<Vec<String>, AwsError> {
    let has_outputs = |status: &&&str| {
        **status == "CREATE_COMPLETE"
            || status.starts_with("UPDATE")
            || status.starts_with("IMPORT")
    };
    let statuses = StackStatus::values().iter().filter(has_outputs).map(|it| (*it).into());
    let request = client.list_stacks().set_stack_status_filter(Some(statuses.collect()));
    let listed = request.into_paginator().items().send().try_collect().await;
    let mut listed: Vec<StackSummary> =
        listed.map_err(AwsError::of("cloudformation:ListStacks"))?;
    // An emulator may list no descriptions at all.
    if listed.iter().any(|it| it.template_description().is_some()) {
        listed.retain(|it| it.template_description().is_some_and(|text| text.contains(PRODUCT)));
    }
    Ok(listed.into_iter().filter_map(|it| it.stack_name).collect())
}
