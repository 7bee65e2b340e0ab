//! A process's calls to SQS.

use std::time::Duration;

use async_trait::async_trait;
use dlo_fake::{Draft, STAMP, World};
use dlo_model::{QueueArn, QueueName};
use dlo_queue::{Attributes, EntryResults, Move, Outgoing, Receipt, Receiving, Sqs};
use dlo_runtime::aws::AwsError;

use super::{process::Process, trace::Sent};

fn draft_of(message: &Outgoing<'_>) -> Draft {
    Draft {
        body: message.body.to_owned(),
        attributes: message.attributes.to_vec(),
        group: message.group.map(str::to_owned),
        deduplication_id: message.deduplication_id.clone(),
        trace_header: message.trace_header.clone(),
        ..Draft::default()
    }
}

fn stamp_of(message: &Outgoing<'_>) -> Option<String> {
    let stamp = message.attributes.iter().find(|attribute| attribute.name == STAMP)?;
    Some(String::from_utf8_lossy(stamp.value.as_bytes()).into_owned())
}

impl Process {
    fn delete_and_trace(
        &self,
        world: &mut World,
        url: &str,
        receipts: &[&Receipt],
    ) -> Result<EntryResults, AwsError> {
        let earlier = world.queue(url)?.departures.as_ref().map_or(0, Vec::len);
        let results = world.delete(url, receipts.iter().map(|it| it.0.as_str()).collect())?;
        let now = world.now();
        if let Some(departures) = &world.queue(url)?.departures {
            for (letter, _) in &departures[earlier..] {
                self.note(format_args!("deletes {}", letter.message_id));
                self.trace().deleted.push((letter.message_id.clone(), now));
            }
        }
        Ok(results)
    }
}

#[async_trait]
impl Sqs for Process {
    async fn url(&self, name: &QueueName, _: Option<&str>) -> Result<String, AwsError> {
        self.call(|world| world.queue(name.as_str()).map(|_| name.to_string())).await
    }

    async fn attributes(&self, url: &str) -> Result<Attributes, AwsError> {
        self.call(|world| world.attributes(url)).await
    }

    fn receive<'a>(&'a self, url: &'a str, wait: Duration, hide_for: Duration) -> Receiving<'a> {
        Box::pin(async move {
            let received = self.request(self.cloud.receive(url, 10, wait, Some(hide_for))).await?;
            let ids: Vec<_> = received.iter().map(|it| it.letter.message_id.clone()).collect();
            if !ids.is_empty() {
                self.note(format_args!("receives {ids:?}"));
            }
            self.trace().received.extend(ids);
            Ok(received)
        })
    }

    async fn delete(&self, url: &str, receipts: &[&Receipt]) -> Result<EntryResults, AwsError> {
        let deleted = self.call(|world| self.delete_and_trace(world, url, receipts)).await;
        self.put_late();
        deleted
    }

    async fn hide(
        &self,
        url: &str,
        receipts: &[&Receipt],
        time: Duration,
    ) -> Result<EntryResults, AwsError> {
        let seconds = time.as_secs().try_into().unwrap();
        let changes = receipts.iter().map(|it| (it.0.as_str(), seconds)).collect();
        self.call(|world| world.hide(url, changes)).await
    }

    async fn send_text(&self, url: &str, body: &str, delay: Duration) -> Result<(), AwsError> {
        // Only a nudge may go this way, since no trace is kept of it.
        assert!(url.contains("office-"), "text was sent to {url}");
        let draft = Draft { body: body.to_owned(), delay, ..Draft::default() };
        self.call(|world| world.send(url, vec![draft])).await.map(drop)
    }

    async fn send(
        &self,
        url: &str,
        messages: &[Outgoing<'_>],
    ) -> Result<EntryResults<String>, AwsError> {
        let (began_at, was_leased) = (self.cloud.now(), self.has_job_lease());
        let mut positions = 0..0;
        let send = |world: &mut World| {
            let results = world.send(url, messages.iter().map(draft_of).collect())?;
            let mut trace = self.trace();
            let first = trace.sent.len();
            for (message, result) in messages.iter().zip(&results) {
                trace.sent.extend(result.iter().map(|copy| Sent {
                    original: stamp_of(message),
                    copy: copy.clone(),
                    body: message.body.to_owned(),
                    began_at,
                    was_leased,
                    was_reply_lost: false,
                }));
            }
            positions = first..trace.sent.len();
            for sent in &trace.sent[first..] {
                self.note(format_args!("sends {:?} as {}", sent.original, sent.copy));
            }
            Ok(results)
        };
        let reply = self.call(send).await;
        for sent in &mut self.trace().sent[positions] {
            sent.was_reply_lost = reply.is_err();
        }
        reply
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        self.call(|world| Ok(world.queue_names(prefix))).await
    }

    async fn tags(&self, url: &str) -> Result<Attributes, AwsError> {
        self.call(|world| Ok(world.queue(url)?.tags.clone())).await
    }

    async fn latest_move(&self, source: &QueueArn) -> Result<Option<Move>, AwsError> {
        self.call(|world| Ok(world.latest_move(source.as_str()))).await
    }

    async fn start_move(
        &self,
        source: &QueueArn,
        to: Option<&QueueArn>,
        per_second: i32,
    ) -> Result<(), AwsError> {
        let to = to.map(QueueArn::to_string);
        self.call(|world| world.start_move(source.as_str(), to, per_second.into())).await
    }

    async fn cancel_move(&self, handle: &str) -> Result<(), AwsError> {
        self.call(|world| world.cancel_move(handle)).await
    }
}
