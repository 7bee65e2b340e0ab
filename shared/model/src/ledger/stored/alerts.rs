//! The pager's part of the ledger. It is apart from chat's, so that neither waits for the other.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Allowance, LedgerDocument, Severity};
use crate::{IncidentId, QueueName};

/// One queue's.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Alerts {
    pub incidents: BTreeMap<IncidentId, Alert>,
    /// Why the pager last failed, until it next succeeds.
    pub failure: Option<String>,
}

impl LedgerDocument for Alerts {
    const NAME: &'static str = "alerts";
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Alert {
    pub state: AlertState,
    /// When it came to that state.
    pub at: Timestamp,
    pub severity: Severity,
    /// The storm whose alert stands in for one of its own.
    pub storm: Option<StormId>,
    /// If a mute or a rule resolved it with letters open, when the last of those was archived.
    /// Only a later one can page again.
    pub silenced_through: Option<Timestamp>,
}

impl Alert {
    pub fn pending(severity: Severity, storm: Option<StormId>, at: Timestamp) -> Self {
        Self { state: AlertState::Pending, at, severity, storm, silenced_through: None }
    }

    /// Whether the pager may have it as open.
    pub fn is_open(&self) -> bool {
        self.state != AlertState::Resolved
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AlertState {
    /// Written before a trigger is sent, so that one whose answer is lost is still resolved.
    Pending,
    Triggered,
    Resolved,
}

/// The whole stack's. Each severity is apart, so that a storm of warnings hides no critical page.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Storms {
    /// The alerts that incidents were given for themselves.
    pub separate: BTreeMap<Severity, Allowance>,
    pub open: Vec<Storm>,
}

impl LedgerDocument for Storms {
    const NAME: &'static str = "storms";
    const VERSION: u32 = 1;
}

/// One alert for many incidents.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Storm {
    pub id: StormId,
    /// It is resolved when the last of these has no incident left in it.
    pub queues: BTreeSet<QueueName>,
    pub is_triggered: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StormId {
    pub severity: Severity,
    pub began_at: Timestamp,
}
