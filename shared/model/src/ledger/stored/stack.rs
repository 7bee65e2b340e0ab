//! The few documents that belong to the whole stack rather than to one queue.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Allowance, Claim, LedgerDocument};
use crate::{IncidentId, QueueName};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Budget {
    pub opened: Allowance,
}

impl LedgerDocument for Budget {
    const NAME: &'static str = "budget";
    const VERSION: u32 = 1;
}

/// The one ticket that lists incidents still waiting for their own.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct List {
    /// When the storm began. The next one gets a new ticket.
    pub since: Option<Timestamp>,
    pub claim: Claim,
    pub waiting: BTreeMap<QueueName, Vec<Listed>>,
}

impl LedgerDocument for List {
    const NAME: &'static str = "list";
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Listed {
    pub incident: IncidentId,
    pub title: String,
    pub letters: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Digest {
    pub posted_at: Option<Timestamp>,
}

impl LedgerDocument for Digest {
    const NAME: &'static str = "digest";
    const VERSION: u32 = 1;
}

/// When chat was last posted to, for a service that switches an idle channel off.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LastPosts {
    /// By the name of the route, which is empty for the stack's own channel. It is a day behind
    /// at most.
    pub posted_at: BTreeMap<String, Timestamp>,
}

impl LedgerDocument for LastPosts {
    const NAME: &'static str = "posts";
    const VERSION: u32 = 1;
}

/// Left by `archive-to-s3`, so that `dlo` knows which ledgers the stack's functions can read.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FormatMarker {
    pub counts_version: u32,
    /// A queue has no ledger until a sweep finds a letter in it, and `dlo` must look there too.
    #[serde(default)]
    pub watched: BTreeSet<QueueName>,
}

impl LedgerDocument for FormatMarker {
    const NAME: &'static str = "format";
    const VERSION: u32 = 1;
}
