//! SQS's operations on messages.

use std::time::Duration;

use dlo_model::{Attribute, Letter, examples};
use dlo_queue::{BATCH_MAX_BYTES, BATCH_MAX_ENTRIES, EntryError, EntryResults, Receipt, Received};
use dlo_runtime::aws::AwsError;
use serde_json::Value;

use crate::{Departure, Queue, World, refusal};

const DEDUPLICATION_MS: i64 = 300_000;

#[derive(Clone, Default)]
pub struct Draft {
    pub body: String,
    pub attributes: Vec<Attribute>,
    pub group: Option<String>,
    pub deduplication_id: Option<String>,
    pub trace_header: Option<String>,
    pub delay: Duration,
}

fn entry_error(code: &str, is_permanent: bool) -> EntryError {
    EntryError { code: code.to_owned(), is_permanent }
}

impl World {
    pub fn send(
        &mut self,
        queue: &str,
        drafts: Vec<Draft>,
    ) -> Result<EntryResults<String>, AwsError> {
        let bytes = |it: &Draft| {
            it.body.len() + it.attributes.iter().map(Attribute::size_bytes).sum::<usize>()
        };
        if drafts.iter().map(bytes).sum::<usize>() > BATCH_MAX_BYTES {
            return Err(refusal("BatchRequestTooLong"));
        }
        self.each(queue, drafts, |world, draft| world.enqueue(queue, draft))
    }

    /// With no fault.
    pub fn enqueue(&mut self, queue: &str, draft: Draft) -> Result<String, EntryError> {
        let (now, message_id) = (self.now_ms, examples::uuid(&mut self.random));
        let queue = self.queue_as_is(queue).map_err(|error| entry_error(&error.code, true))?;
        if draft.body.is_empty() || draft.body.contains(|c: char| c < ' ' && !"\t\n\r".contains(c))
        {
            return Err(entry_error("InvalidMessageContents", true));
        }
        let is_fifo = queue.arn.name().is_fifo();
        if draft.attributes.len() > 10
            || is_fifo != draft.deduplication_id.is_some()
            || (is_fifo && draft.group.is_none())
        {
            return Err(entry_error("InvalidParameterValue", true));
        }
        if let Some(id) = &draft.deduplication_id {
            match queue.deduplication.get(id) {
                Some((at, first)) if now < at + DEDUPLICATION_MS => return Ok(first.clone()),
                _ => queue.deduplication.insert(id.clone(), (now, message_id.clone())),
            };
        }
        let system = [
            ("SentTimestamp", Some(now.to_string())),
            ("SenderId", Some("AROAEXAMPLEROLEID:producer".to_owned())),
            ("MessageGroupId", draft.group),
            ("MessageDeduplicationId", draft.deduplication_id),
            ("AWSTraceHeader", draft.trace_header),
        ];
        let system_attributes = system
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value?)))
            .collect();
        let letter = Letter {
            message_id: message_id.clone(),
            body: draft.body,
            message_attributes: draft.attributes,
            system_attributes,
        };
        match i64::try_from(draft.delay.as_millis()) {
            Ok(delay) if delay > 0 => queue.push_delayed(letter, now + delay),
            _ => queue.push(letter, 0),
        }
        Ok(message_id)
    }

    pub fn receive(
        &mut self,
        name: &str,
        most: usize,
        hide_for: Option<Duration>,
        is_short_poll: bool,
    ) -> Result<Vec<Received>, AwsError> {
        let (now, cap, duplicates) =
            (self.now_ms, self.faults.in_flight_cap, self.strikes(|it| it.duplicate));
        let queue = self.queue(name)?;
        let (room, is_fifo) = (cap.saturating_sub(queue.in_flight()), queue.arn.name().is_fifo());
        if room == 0 && is_short_poll && !is_fifo {
            return Err(refusal("OverLimit"));
        }
        let hide_ms = hide_for.map_or(queue.number("VisibilityTimeout") * 1_000, |it| {
            i64::try_from(it.as_millis()).unwrap_or(0)
        });
        let policy: Value = queue
            .attributes
            .get("RedrivePolicy")
            .and_then(|it| serde_json::from_str(it).ok())
            .unwrap_or_default();
        let attempts: u32 =
            policy["maxReceiveCount"].to_string().trim_matches('"').parse().unwrap_or(u32::MAX);

        let (mut received, mut dead) = (Vec::new(), Vec::new());
        for number in queue.visible(most.min(room)) {
            let Some(message) = queue.messages.get_mut(&number).filter(|it| it.receives < attempts)
            else {
                dead.extend(queue.remove(number, Departure::Moved));
                continue;
            };
            message.receives += 1;
            let system = &mut message.letter.system_attributes;
            system
                .entry("ApproximateFirstReceiveTimestamp".to_owned())
                .or_insert_with(|| now.to_string());
            system.insert("ApproximateReceiveCount".to_owned(), message.receives.to_string());
            // Real receipts are several hundred bytes, which a sweep must hold.
            received.push(Received {
                letter: message.letter.clone(),
                receipt: Receipt(format!("{number}-{}-{}", message.receives, "A".repeat(380))),
            });
            queue.hide(number, now + hide_ms);
            if duplicates && !is_fifo && received.len() == 1 {
                queue.offer(number);
            }
        }
        let source = queue.arn.to_string();
        for mut message in dead {
            let system = &mut message.letter.system_attributes;
            system.insert("DeadLetterQueueSourceArn".to_owned(), source.clone());
            if is_fifo {
                system
                    .insert("MessageDeduplicationId".to_owned(), message.letter.message_id.clone());
                system.insert("SentTimestamp".to_owned(), now.to_string());
            }
            self.queue(policy["deadLetterTargetArn"].as_str().unwrap_or_default())?
                .push(message.letter, message.receives);
        }
        Ok(received)
    }

    pub fn delete(&mut self, name: &str, receipts: Vec<&str>) -> Result<EntryResults, AwsError> {
        self.each(name, receipts, |world, receipt| {
            let comes_back = world.strikes(|it| it.undeleted);
            let (queue, number, is_latest) = world.receipted(name, receipt)?;
            let is_fifo = queue.arn.name().is_fifo();
            if is_fifo
                && queue.messages.contains_key(&number)
                && !(is_latest && queue.is_hidden(number))
            {
                return Err(entry_error("InvalidParameterValue", true));
            }
            if is_latest && (is_fifo || !comes_back) {
                queue.remove(number, Departure::Deleted);
            }
            Ok(())
        })
    }

    pub fn hide(
        &mut self,
        name: &str,
        receipts: Vec<(&str, i64)>,
    ) -> Result<EntryResults, AwsError> {
        self.each(name, receipts, |world, (receipt, seconds)| {
            let now = world.now_ms;
            let (queue, number, is_latest) = world.receipted(name, receipt)?;
            if !is_latest || !queue.is_hidden(number) {
                return Err(entry_error("MessageNotInflight", true));
            }
            queue.hide(number, now + seconds * 1_000);
            Ok(())
        })
    }

    /// The queue, the message's number, and whether the receipt is its latest.
    fn receipted(
        &mut self,
        name: &str,
        receipt: &str,
    ) -> Result<(&mut Queue, u64, bool), EntryError> {
        let mut parts = receipt.split('-').map(str::parse::<u64>);
        let (Some(Ok(number)), Some(Ok(receives)), Ok(queue)) =
            (parts.next(), parts.next(), self.queue_as_is(name))
        else {
            return Err(entry_error("ReceiptHandleIsInvalid", true));
        };
        let is_latest =
            queue.messages.get(&number).is_some_and(|it| u64::from(it.receives) == receives);
        Ok((queue, number, is_latest))
    }

    fn each<E, T>(
        &mut self,
        queue: &str,
        entries: Vec<E>,
        act: impl Fn(&mut Self, E) -> Result<T, EntryError>,
    ) -> Result<EntryResults<T>, AwsError> {
        self.queue(queue)?;
        if !(1..=BATCH_MAX_ENTRIES).contains(&entries.len()) {
            return Err(refusal("TooManyEntriesInBatchRequest"));
        }
        let entry = |entry| {
            if self.strikes(|it| it.entry_failure) {
                Err(entry_error("InternalError", false))
            } else {
                act(self, entry)
            }
        };
        Ok(entries.into_iter().map(entry).collect())
    }
}
