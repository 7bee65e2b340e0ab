//! A limit on how often something is done in any one hour.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{HOUR, Moment};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Allowance(Vec<Timestamp>);

impl Allowance {
    pub fn left(&self, per_hour: usize, now: Timestamp) -> usize {
        per_hour.saturating_sub(self.0.iter().filter(|at| now < at.plus(HOUR)).count())
    }

    pub fn spend(&mut self, now: Timestamp) {
        self.0.retain(|at| now < at.plus(HOUR));
        self.0.push(now);
    }

    /// Takes back what was spent at `at`.
    pub fn refund(&mut self, at: Timestamp) {
        if let Some(position) = self.0.iter().position(|spent| *spent == at) {
            self.0.remove(position);
        }
    }
}
