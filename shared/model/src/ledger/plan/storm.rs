//! Which incidents get an alert of their own, and which share a storm's.

use jiff::Timestamp;

use super::ticket::allowance_for;
use crate::{
    DAY, HOUR, Moment, QueueName,
    ledger::{Incident, Severity, Storm, StormId, Storms},
};

/// For each severity, in the whole stack.
pub const SEPARATE_PER_HOUR: usize = 5;
/// By then every letter that it began with has closed, so only a crash can have left it open.
const FORGOTTEN_AFTER_DAYS: i32 = 60;

impl Storms {
    /// The storm that takes in this incident, or nothing if it gets an alert of its own.
    /// `at_once` is how many incidents are to page at this severity now, this one among them.
    pub fn place(
        &mut self,
        queue: &QueueName,
        incident: &Incident,
        severity: Severity,
        at_once: usize,
        now: Timestamp,
    ) -> Option<StormId> {
        if incident.is_drill() {
            return None;
        }
        self.open.retain(|storm| now < storm.id.began_at.plus(DAY * FORGOTTEN_AFTER_DAYS));
        // After an hour a person may have resolved its alert, and more incidents are news again.
        let is_current =
            |storm: &Storm| storm.id.severity == severity && now < storm.id.began_at.plus(HOUR);
        let current = self.open.iter().position(is_current);
        let is_queue_in_storm = current.is_some_and(|at| self.open[at].queues.contains(queue));

        let separate = self.separate.entry(severity).or_default();
        let room = separate.left(allowance_for(incident, SEPARATE_PER_HOUR), now);
        let is_in_crowd = at_once > SEPARATE_PER_HOUR || is_queue_in_storm;
        // A large new cause must not be lost among a storm's small ones.
        if room > 0 && (incident.is_promoted || !is_in_crowd) {
            separate.spend(now);
            return None;
        }
        let at = current.unwrap_or_else(|| {
            let id = StormId { severity, began_at: now };
            self.open.push(Storm { id, queues: [].into(), is_triggered: false });
            self.open.len() - 1
        });
        self.open[at].queues.insert(queue.clone());
        Some(self.open[at].id)
    }

    pub fn is_triggered(&self, id: StormId) -> bool {
        self.open.iter().any(|storm| storm.id == id && storm.is_triggered)
    }

    /// Returns whether that is news.
    pub fn note_triggered(&mut self, id: StormId) -> bool {
        let storm = self.open.iter_mut().find(|storm| storm.id == id && !storm.is_triggered);
        storm.map(|storm| storm.is_triggered = true).is_some()
    }

    /// Takes a queue out of a storm. Returns whether no queue is left in it.
    pub fn leave(&mut self, id: StormId, queue: &QueueName) -> bool {
        if let Some(storm) = self.open.iter_mut().find(|storm| storm.id == id) {
            storm.queues.remove(queue);
        }
        self.open.retain(|storm| !storm.queues.is_empty());
        self.open.iter().all(|storm| storm.id != id)
    }
}
