//! One line of a segment.

use std::{borrow::Cow, collections::BTreeMap};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Attribute, IncidentId, Letter};

#[derive(Clone, Serialize, Deserialize)]
pub struct Record<'a> {
    pub v: u32,
    pub message_id: Cow<'a, str>,
    pub queue_arn: Cow<'a, str>,
    pub source_queue_arn: Option<Cow<'a, str>>,
    pub sent_at: Timestamp,
    pub archived_at: Timestamp,
    pub fingerprint: Cow<'a, str>,
    pub incident_id: IncidentId,
    pub kind: Option<Cow<'a, str>>,
    pub error: Option<Cow<'a, str>>,
    pub system_attributes: Cow<'a, BTreeMap<String, String>>,
    pub message_attributes: Cow<'a, [Attribute]>,
    pub body: Cow<'a, str>,
}

impl Record<'_> {
    pub const VERSION: u32 = 1;

    pub fn into_owned(self) -> Record<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        Record {
            message_id: own(self.message_id),
            queue_arn: own(self.queue_arn),
            source_queue_arn: self.source_queue_arn.map(own),
            fingerprint: own(self.fingerprint),
            kind: self.kind.map(own),
            error: self.error.map(own),
            system_attributes: Cow::Owned(self.system_attributes.into_owned()),
            message_attributes: Cow::Owned(self.message_attributes.into_owned()),
            body: own(self.body),
            v: self.v,
            sent_at: self.sent_at,
            archived_at: self.archived_at,
            incident_id: self.incident_id,
        }
    }

    pub fn letter(&self) -> Letter {
        Letter {
            message_id: self.message_id.to_string(),
            body: self.body.to_string(),
            message_attributes: self.message_attributes.to_vec(),
            system_attributes: self.system_attributes.as_ref().clone(),
        }
    }
}
