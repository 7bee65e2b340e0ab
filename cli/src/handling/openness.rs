//! Whether an archived letter is still open.

use std::collections::{HashMap, HashSet};

use dlo_model::{
    DAY, HOUR, Incident, IncidentId, Moment, Record,
    ledger::{Counts, LetterKey, State},
};
use dlo_store::Days;
use dlo_sweep::{Custody, CustodyError};
use jiff::Timestamp;

use super::Records;

/// The ledger forgets letters that are long gone, and then knows only how many of a day's were
/// drained. If more look drained than were, some left the queue, and nothing says which.
#[derive(Default)]
pub struct Openness {
    doubtful_days: HashSet<(IncidentId, Timestamp)>,
}

impl Openness {
    /// Reads the archive only if an incident has both drained letters and ones that left.
    pub async fn of(custody: &mut Custody) -> Result<Self, CustodyError> {
        let is_mixed = |it: &Incident| it.left > 0 && it.drained_open() > 0;
        if !custody.tally.counts.incidents.values().any(is_mixed) {
            return Ok(Self::default());
        }
        let days = Days { first: first_open_day(&custody.tally.counts), last: None };
        let mut records = Records::archived_on(days, custody).await?;
        let mut seeming = HashMap::<_, HashSet<_>>::new();
        while let Some(record) = records.next(custody).await? {
            let key = LetterKey::of(&record.message_id);
            if seems_open(custody, key, &record) && !custody.holds(key) {
                seeming.entry(day_of(&record)).or_default().insert(key);
            }
        }
        seeming.retain(|(id, day), keys| {
            let incident = custody.tally.counts.incidents.get(id);
            incident.is_some_and(|it| is_mixed(it) && keys.len() as u64 > it.drained_on(*day))
        });
        Ok(Self { doubtful_days: seeming.into_keys().collect() })
    }

    pub fn is_open(&self, custody: &Custody, key: LetterKey, record: &Record<'_>) -> bool {
        let is_remembered = custody.tally.standing(key).is_some();
        seems_open(custody, key, record)
            && (is_remembered || !self.doubtful_days.contains(&day_of(record)))
    }
}

/// A letter is archived after it is sent, so no open one is in an earlier partition.
pub fn first_open_day(counts: &Counts) -> Option<Timestamp> {
    let oldest = counts.incidents.values().filter_map(Incident::oldest_open_sent_at).min();
    let latest = counts.incidents.values().map(|it| it.last_archived_at).max();
    oldest.or(latest).map(|at| at.plus(-HOUR))
}

fn seems_open(custody: &Custody, key: LetterKey, record: &Record<'_>) -> bool {
    let incident = custody.tally.counts.incidents.get(&record.incident_id);
    match custody.tally.standing(key) {
        _ if custody.handled.contains_key(&key) => false,
        Some((_, State::Kept | State::Left)) => custody.holds(key),
        _ => incident.is_some_and(|it| it.drained_on(record.sent_at) > 0),
    }
}

fn day_of(record: &Record<'_>) -> (IncidentId, Timestamp) {
    (record.incident_id, record.sent_at.floor(DAY))
}
