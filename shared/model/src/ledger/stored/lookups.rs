//! How many letters have yet to be looked up in the consumer's log.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Lookups {
    /// Letters that nobody is told of until they have been looked up.
    pub awaited: u64,
    /// Open letters that have been told of, and that later sweeps go on looking up.
    pub unconfirmed: u64,
    /// Since when letters have been awaited with no lookup reaching its end.
    pub waiting_since: Option<Timestamp>,
    /// When the nudge that has been sent for the next lookup arrives.
    pub nudge_at: Option<Timestamp>,
    /// Whether the last lookup found a cause, so that another is worth a sweep.
    pub was_fruitful: bool,
}
