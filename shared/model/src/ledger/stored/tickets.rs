//! `open-ticket`'s part of the ledger.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Allowance, Incident, LedgerDocument, NotifiedState};
use crate::{IncidentId, QueueFacts};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tickets {
    pub incidents: BTreeMap<IncidentId, TicketState>,
    /// Why the tracker last failed, until it next succeeds.
    pub failure: Option<Failure>,
    pub opened: Allowance,
    /// Incidents that wait for a ticket because too many came at once.
    pub listed: BTreeSet<IncidentId>,
    /// The ticket that lists them.
    pub list: Option<Ticket>,
}

impl LedgerDocument for Tickets {
    const NAME: &'static str = "tickets";
    const VERSION: u32 = 1;
}

impl Tickets {
    pub fn ticket(&self, incident: IncidentId) -> Option<&Ticket> {
        self.incidents.get(&incident)?.claim.ticket.as_ref()
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TicketState {
    pub claim: Claim,
    pub research: Research,
    /// The ticket that this one follows, because that was closed long ago or is gone.
    pub earlier: Option<Ticket>,
    /// Whether a ticket has gone missing, or been locked while open. A second is not replaced.
    pub was_replaced: bool,
    pub was_listed: bool,
    pub closed: Option<Closed>,
    /// When the ticket was last closed as done, if letters have come since.
    pub back_since: Option<Timestamp>,
    #[serde(rename = "shown")]
    pub snapshot: Option<TicketSnapshot>,
    pub checks: Allowance,
    /// For a tracker that wants few edits, when the description may next be refreshed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_refresh_at: Option<Timestamp>,
    /// The description has older counts than `snapshot`, and waits for that time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_refresh_put_off: bool,
}

/// The incident as it stood when its ticket was last looked at.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct TicketSnapshot {
    pub at: Timestamp,
    pub last_archived_at: Timestamp,
    /// How many messages had [arrived](Incident::arrived).
    pub letters: u64,
    pub not_archived: u64,
    pub per_hour: u64,
    pub commented_at: Timestamp,
    #[serde(rename = "heard")]
    pub notified: NotifiedState,
}

impl TicketSnapshot {
    pub fn lacks_letters_of(&self, incident: &Incident) -> bool {
        (self.letters, self.last_archived_at) != (incident.arrived(), incident.last_archived_at)
    }
}

/// A ticket that is created exactly once.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Claim {
    pub ticket: Option<Ticket>,
    /// Version 1 did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Timestamp>,
    /// Written before a create is sent, and cleared once its outcome is known.
    pub attempt: Option<Attempt>,
    pub section: Section,
    /// The assignee that the tracker would not take, so that the ticket was made without.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused_assignee: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    /// What people call it: `#12`.
    pub key: String,
    pub url: String,
    /// Its name, or on GitLab its number, which outlives a change of name.
    pub project: String,
    /// What the tracker's API calls it, within the project.
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub project: String,
    pub started_at: Timestamp,
    /// By now the tracker would show the ticket, if the create took effect.
    pub settled_at: Timestamp,
}

/// The part of a description that we wrote, known by its digest so that no edit is overwritten.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    pub digest: u64,
    pub nodes: usize,
    /// A person has edited the first text, so this is only the counts, added below it.
    pub is_brief: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Closed {
    #[serde(rename = "verdict")]
    pub reason: CloseReason,
    pub at: Timestamp,
    /// The incident's busiest hour before then.
    pub per_hour: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CloseReason {
    Done,
    /// Not planned, won't fix or a duplicate.
    Declined,
}

/// What was found out about an incident beyond its letters. Text here is not masked yet.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Research {
    /// Only version 1 wrote these two, from a search for the incident's first letters.
    pub log_group: Option<String>,
    pub logged_error: Option<String>,
    pub source: Option<SourceSettings>,
}

/// The settings of the queue that the letters came from.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SourceSettings {
    pub visibility_timeout: SignedDuration,
    pub retention: SignedDuration,
    pub max_receive_count: Option<u32>,
}

impl From<QueueFacts> for SourceSettings {
    fn from(QueueFacts { visibility_timeout, retention, redrive_policy, .. }: QueueFacts) -> Self {
        Self {
            visibility_timeout,
            retention,
            max_receive_count: redrive_policy.map(|it| it.max_receive_count),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub reason: String,
    /// When the tracker asked to be tried again.
    pub retry_at: Option<Timestamp>,
}
