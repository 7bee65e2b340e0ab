use std::fmt;

/// One figure, and its target.
pub struct Measure {
    pub what: String,
    pub value: f64,
    pub at_most: f64,
}

impl Measure {
    /// Of `count` in units of `unit`.
    #[expect(clippy::cast_precision_loss, reason = "every count here is far below 2^52")]
    pub(super) fn new(what: impl Into<String>, count: u64, unit: u32, at_most: u32) -> Self {
        Self { what: what.into(), value: count as f64 / f64::from(unit), at_most: at_most.into() }
    }

    pub fn is_met(&self) -> bool {
        self.value <= self.at_most
    }
}

/// As the Python benchmarks print theirs.
impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.is_met() { "met   " } else { "MISSED" };
        write!(f, "{verdict} {}: {:.3}, at most {}", self.what, self.value, self.at_most)
    }
}
