//! The record and the incident id that come of a diagnosis.

use std::borrow::Cow;

use jiff::Timestamp;

use super::{Diagnosis, Fingerprint};
use crate::{IncidentId, Letter, QueueArn, Record};

impl IncidentId {
    /// The id of the incident whose `first` letter has this fingerprint.
    pub fn new(queue: &QueueArn, first: &Fingerprint) -> Self {
        Self::of_parts(queue.as_str(), first.as_str())
    }
}

impl<'a> Record<'a> {
    pub fn new(
        letter: &'a Letter,
        queue: &'a QueueArn,
        diagnosis: &'a Diagnosis,
        incident_id: IncidentId,
        archived_at: Timestamp,
    ) -> Self {
        Self {
            v: Self::VERSION,
            message_id: Cow::Borrowed(&letter.message_id),
            queue_arn: Cow::Borrowed(queue.as_str()),
            source_queue_arn: letter.source_queue_arn().map(Cow::Borrowed),
            sent_at: letter.sent_at().unwrap_or(archived_at),
            archived_at,
            fingerprint: Cow::Borrowed(diagnosis.fingerprint.as_str()),
            incident_id,
            kind: diagnosis.kind.as_deref().map(Cow::Borrowed),
            error: diagnosis.error.as_deref().map(Cow::Borrowed),
            system_attributes: Cow::Borrowed(&letter.system_attributes),
            message_attributes: Cow::Borrowed(&letter.message_attributes),
            body: Cow::Borrowed(&letter.body),
        }
    }
}
