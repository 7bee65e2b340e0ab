//! `alarm-to-chat`'s part of the ledger.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Allowance, LedgerDocument, NotifiedState};
use crate::IncidentId;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Chat {
    pub incidents: BTreeMap<IncidentId, ChatState>,
    pub shortfall: Option<ShortfallNotice>,
    pub posted: Allowance,
    /// When the stack's digest was last known to have gone out.
    pub digest_at: Option<Timestamp>,
    /// The profile's problems that it has been told of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
}

impl LedgerDocument for Chat {
    const NAME: &'static str = "chat";
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ChatState {
    #[serde(rename = "heard")]
    pub notified: NotifiedState,
    /// It was announced with no ticket, so the link is still to be given.
    pub is_owed_link: bool,
    /// The first message, on a service that has threads.
    pub thread: Option<String>,
    /// When chat was last notified that the incident is back.
    pub back_at: Option<Timestamp>,
    /// The rate with which it last broke a silence.
    pub surge_per_hour: u64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ShortfallNotice {
    pub at: Timestamp,
    pub not_archived: u64,
}
