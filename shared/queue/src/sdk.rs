//! [`Sqs`] on the AWS SDK.

use std::time::Duration;

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_sdk_sqs::{
    Client,
    config::{Builder, StalledStreamProtectionConfig},
    error::BuildError,
    types::{
        BatchResultErrorEntry, ChangeMessageVisibilityBatchRequestEntry,
        DeleteMessageBatchRequestEntry, Message, MessageAttributeValue, MessageSystemAttributeName,
        MessageSystemAttributeNameForSends, MessageSystemAttributeValue, QueueAttributeName,
        SendMessageBatchRequestEntry,
    },
};
use dlo_model::{Attribute, AttributeValue, Letter, QueueArn, QueueName};
use dlo_runtime::aws::AwsError;
use futures::{FutureExt, future::RemoteHandle};

use crate::{
    Attributes, EntryError, EntryResults, Move, Outgoing, Receipt, Received, Receiving, Sqs,
    admission::Admission,
};

pub struct SdkSqs {
    client: Client,
    /// A receive has timeouts of its own, and overriding them on each call is slow.
    receiver: Client,
}

impl SdkSqs {
    pub fn new(aws: &SdkConfig) -> Self {
        // Nothing streams here, and each attempt has a timeout.
        let config =
            Builder::from(aws).stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        let for_receiving =
            config.clone().timeout_config(Admission::timeouts(aws.timeout_config()));
        Self {
            client: Client::from_conf(config.build()),
            receiver: Client::from_conf(for_receiving.build()),
        }
    }
}

#[async_trait]
impl Sqs for SdkSqs {
    async fn url(&self, name: &QueueName, account: Option<&str>) -> Result<String, AwsError> {
        let request = (self.client.get_queue_url().queue_name(name.as_str()))
            .set_queue_owner_aws_account_id(account.map(str::to_owned));
        let reply = request.send().await.map_err(AwsError::of("sqs:GetQueueUrl"))?;
        Ok(reply.queue_url.unwrap_or_default())
    }

    async fn attributes(&self, url: &str) -> Result<Attributes, AwsError> {
        let request = self
            .client
            .get_queue_attributes()
            .queue_url(url)
            .attribute_names(QueueAttributeName::All);
        let reply = request.send().await.map_err(AwsError::of("sqs:GetQueueAttributes"))?;
        let pairs = reply.attributes.into_iter().flatten();
        Ok(pairs.map(|(name, value)| (name.as_str().to_owned(), value)).collect())
    }

    fn receive<'a>(&'a self, url: &'a str, wait: Duration, hide_for: Duration) -> Receiving<'a> {
        let request = (self.receiver.receive_message().queue_url(url).max_number_of_messages(10))
            .wait_time_seconds(whole_seconds(wait))
            .visibility_timeout(whole_seconds(hide_for))
            .message_system_attribute_names(MessageSystemAttributeName::All)
            .message_attribute_names("All");
        let admission = Admission::default();
        let request = request.customize().interceptor(admission.clone());
        let letters = on_worker(async {
            let reply = request.send().await.map_err(AwsError::of("sqs:ReceiveMessage"))?;
            Ok(reply.messages.into_iter().flatten().filter_map(received).collect())
        });
        // The reply keeps its room until the caller takes the letters.
        letters.inspect(move |_| drop(admission)).boxed()
    }

    async fn delete(&self, url: &str, receipts: &[&Receipt]) -> Result<EntryResults, AwsError> {
        const ACTION: &str = "sqs:DeleteMessage";
        let entries = entries(ACTION, receipts, |id, receipt| {
            DeleteMessageBatchRequestEntry::builder().id(id).receipt_handle(&receipt.0).build()
        })?;
        let request = self.client.delete_message_batch().queue_url(url).set_entries(Some(entries));
        let reply = on_worker(request.send()).await.map_err(AwsError::of(ACTION))?;
        Ok(results(receipts.len(), reply.successful.iter().map(|it| (it.id(), ())), &reply.failed))
    }

    async fn hide(
        &self,
        url: &str,
        receipts: &[&Receipt],
        time: Duration,
    ) -> Result<EntryResults, AwsError> {
        const ACTION: &str = "sqs:ChangeMessageVisibility";
        let entries = entries(ACTION, receipts, |id, receipt| {
            let entry = ChangeMessageVisibilityBatchRequestEntry::builder()
                .visibility_timeout(whole_seconds(time));
            entry.id(id).receipt_handle(&receipt.0).build()
        })?;
        let request =
            self.client.change_message_visibility_batch().queue_url(url).set_entries(Some(entries));
        let reply = on_worker(request.send()).await.map_err(AwsError::of(ACTION))?;
        Ok(results(receipts.len(), reply.successful.iter().map(|it| (it.id(), ())), &reply.failed))
    }

    async fn send_text(&self, url: &str, body: &str, delay: Duration) -> Result<(), AwsError> {
        let request = self
            .client
            .send_message()
            .queue_url(url)
            .message_body(body)
            .delay_seconds(whole_seconds(delay));
        request.send().await.map(drop).map_err(AwsError::of("sqs:SendMessage"))
    }

    async fn send(
        &self,
        url: &str,
        messages: &[Outgoing<'_>],
    ) -> Result<EntryResults<String>, AwsError> {
        const ACTION: &str = "sqs:SendMessage";
        let request = self
            .client
            .send_message_batch()
            .queue_url(url)
            .set_entries(Some(entries(ACTION, messages, send_entry)?));
        let reply = request.send().await.map_err(AwsError::of(ACTION))?;
        Ok(results(
            messages.len(),
            reply.successful.iter().map(|it| (it.id(), it.message_id.clone())),
            &reply.failed,
        ))
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        // Without a page size, SQS stops at 1,000 queues and gives no token.
        let request = self
            .client
            .list_queues()
            .max_results(1_000)
            .set_queue_name_prefix(Some(prefix.to_owned()).filter(|it| !it.is_empty()));
        request
            .into_paginator()
            .items()
            .send()
            .try_collect()
            .await
            .map_err(AwsError::of("sqs:ListQueues"))
    }

    async fn tags(&self, url: &str) -> Result<Attributes, AwsError> {
        let reply = self.client.list_queue_tags().queue_url(url).send().await;
        Ok(reply.map_err(AwsError::of("sqs:ListQueueTags"))?.tags.into_iter().flatten().collect())
    }

    async fn latest_move(&self, source: &QueueArn) -> Result<Option<Move>, AwsError> {
        let request = self.client.list_message_move_tasks().source_arn(source.as_str());
        let reply = request.send().await.map_err(AwsError::of("sqs:ListMessageMoveTasks"))?;
        Ok(reply.results.into_iter().flatten().next().map(|task| Move {
            status: task.status.unwrap_or_default(),
            handle: task.task_handle,
            started_at_ms: task.started_timestamp,
            moved: task.approximate_number_of_messages_moved.try_into().unwrap_or(0),
            failure: task.failure_reason,
        }))
    }

    async fn start_move(
        &self,
        source: &QueueArn,
        destination: Option<&QueueArn>,
        per_second: i32,
    ) -> Result<(), AwsError> {
        let request = (self.client.start_message_move_task().source_arn(source.as_str()))
            .set_destination_arn(destination.map(QueueArn::to_string))
            .max_number_of_messages_per_second(per_second);
        request.send().await.map(drop).map_err(AwsError::of("sqs:StartMessageMoveTask"))
    }

    async fn cancel_move(&self, handle: &str) -> Result<(), AwsError> {
        let request = self.client.cancel_message_move_task().task_handle(handle);
        request.send().await.map(drop).map_err(AwsError::of("sqs:CancelMessageMoveTask"))
    }
}

/// Signing and parsing are half of a sweep's work, and as a task can have a core of their own.
/// Dropping the handle cancels the call.
fn on_worker<F: Future<Output: Send> + Send + 'static>(call: F) -> RemoteHandle<F::Output> {
    let (task, handle) = call.remote_handle();
    tokio::spawn(task);
    handle
}

fn send_entry(
    id: String,
    message: &Outgoing<'_>,
) -> Result<SendMessageBatchRequestEntry, BuildError> {
    let mut entry = (SendMessageBatchRequestEntry::builder().id(id).message_body(message.body))
        .set_message_group_id(message.group.map(str::to_owned))
        .set_message_deduplication_id(message.deduplication_id.clone());
    for Attribute { name, data_type, value } in message.attributes {
        let typed = MessageAttributeValue::builder().data_type(data_type);
        let value = match value {
            AttributeValue::Text(text) => typed.string_value(text),
            AttributeValue::Binary(bytes) => typed.binary_value(bytes.clone().into()),
        };
        entry = entry.message_attributes(name, value.build()?);
    }
    if let Some(header) = &message.trace_header {
        let value = MessageSystemAttributeValue::builder().data_type("String").string_value(header);
        entry = entry.message_system_attributes(
            MessageSystemAttributeNameForSends::AwsTraceHeader,
            value.build()?,
        );
    }
    entry.build()
}

/// Rounded up, so that a letter stays hidden for at least as long as was asked.
fn whole_seconds(duration: Duration) -> i32 {
    i32::try_from(duration.as_millis().div_ceil(1_000)).unwrap_or(i32::MAX)
}

/// A message with no id or receipt stays in the queue, and shows up as not reached.
fn received(message: Message) -> Option<Received> {
    let mut attributes: Vec<_> =
        message.message_attributes.into_iter().flatten().map(attribute).collect();
    attributes.sort_by(|a, b| a.name.cmp(&b.name));
    let system = message.attributes.into_iter().flatten();
    let letter = Letter {
        message_id: message.message_id?,
        body: message.body.unwrap_or_default(),
        message_attributes: attributes,
        system_attributes: system.map(|(name, value)| (name.as_str().to_owned(), value)).collect(),
    };
    Some(Received { letter, receipt: Receipt(message.receipt_handle?) })
}

fn attribute((name, given): (String, MessageAttributeValue)) -> Attribute {
    let value = match given.binary_value {
        Some(bytes) => AttributeValue::Binary(bytes.into_inner()),
        None => AttributeValue::Text(given.string_value.unwrap_or_default()),
    };
    Attribute { name, data_type: given.data_type, value }
}

/// Builds a batch whose entry ids are positions.
fn entries<I, E>(
    action: &'static str,
    items: &[I],
    build: impl Fn(String, &I) -> Result<E, BuildError>,
) -> Result<Vec<E>, AwsError> {
    let built = items.iter().enumerate().map(|(position, item)| build(position.to_string(), item));
    built
        .collect::<Result<_, _>>()
        .map_err(|error| AwsError::new(action, "BadRequest", &error.to_string()))
}

/// An entry that the reply does not confirm has failed, whether or not it says so.
fn results<'a, T>(
    sent: usize,
    confirmed: impl Iterator<Item = (&'a str, T)>,
    failed: &[BatchResultErrorEntry],
) -> EntryResults<T> {
    let unanswered = || Err(EntryError { code: "NoAnswer".to_owned(), is_permanent: false });
    let mut results: EntryResults<T> = std::iter::repeat_with(unanswered).take(sent).collect();
    let failures = (failed.iter()).map(|entry| {
        (entry.id(), Err(EntryError { code: entry.code.clone(), is_permanent: entry.sender_fault }))
    });
    for (id, result) in confirmed.map(|(id, value)| (id, Ok(value))).chain(failures) {
        if let Some(slot) = id.parse().ok().and_then(|position: usize| results.get_mut(position)) {
            *slot = result;
        }
    }
    results
}
