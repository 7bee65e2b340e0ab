use serde::Deserialize;

/// What can go wrong. A fraction is a chance, for each request or entry that it could strike.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Faults {
    pub latency_ms: u64,
    /// Up to so much more, at random.
    pub jitter_ms: u64,
    /// How old the approximate counts may be.
    pub count_lag_ms: i64,
    pub in_flight_cap: usize,
    /// Over HTTP, further requests wait for their turn. Zero is no limit.
    pub requests_at_once: usize,
    /// A standard queue hands a hidden message out again.
    pub duplicate: f64,
    pub false_empty: f64,
    /// A standard queue confirms a delete, and the message comes back.
    pub undeleted: f64,
    pub entry_failure: f64,
    pub throttle: f64,
    /// A conditional put answers 409.
    pub race: f64,
    /// The request takes effect, and no answer comes.
    pub lost_reply: f64,
}

impl Default for Faults {
    fn default() -> Self {
        Self {
            latency_ms: 0,
            jitter_ms: 0,
            count_lag_ms: 0,
            in_flight_cap: 120_000,
            requests_at_once: 0,
            duplicate: 0.0,
            false_empty: 0.0,
            undeleted: 0.0,
            entry_failure: 0.0,
            throttle: 0.0,
            race: 0.0,
            lost_reply: 0.0,
        }
    }
}
