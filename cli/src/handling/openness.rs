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

type Day = (IncidentId, Timestamp);

/// The ledger forgets letters that are long gone, and then knows only how many of a day's were
/// drained. If more look drained than were, some left the queue or were stored by a sweep that
/// never committed them, and nothing says which. So none of those that it has forgotten is open.
#[derive(Default)]
pub struct Openness {
    /// Found when the first forgotten letter is met, since it takes a read of the archive.
    doubtful_days: Option<HashSet<Day>>,
}

impl Openness {
    pub async fn is_open(
        &mut self,
        custody: &mut Custody,
        key: LetterKey,
        record: &Record<'_>,
    ) -> Result<bool, CustodyError> {
        let Some(day) = drained_on(custody, key, record) else {
            return Ok(custody.holds(key) && custody.tally.is_kept(key));
        };
        if custody.tally.standing(key).is_some() {
            return Ok(true);
        }
        let doubtful = match &self.doubtful_days {
            Some(days) => days,
            None => self.doubtful_days.insert(doubtful_days(custody).await?),
        };
        Ok(!doubtful.contains(&day))
    }
}

async fn doubtful_days(custody: &mut Custody) -> Result<HashSet<Day>, CustodyError> {
    let days = Days { first: first_open_day(&custody.tally.counts), last: None };
    let mut records = Records::archived_on(days, custody).await?;
    let mut seeming = HashMap::<_, HashSet<_>>::new();
    while let Some((key, record)) = records.next(custody).await? {
        if let Some(day) = drained_on(custody, key, &record) {
            seeming.entry(day).or_default().insert(key);
        }
    }
    seeming.retain(|day, keys| keys.len() as u64 > drained(custody, *day));
    Ok(seeming.into_keys().collect())
}

/// A letter is archived after it is sent, so no open one is in an earlier partition.
pub fn first_open_day(counts: &Counts) -> Option<Timestamp> {
    let oldest = counts.incidents.values().filter_map(Incident::oldest_open_sent_at).min();
    let latest = counts.incidents.values().map(|it| it.last_archived_at).max();
    oldest.or(latest).map(|at| at.plus(-HOUR))
}

/// The day among whose open, drained letters this one seems to be.
fn drained_on(custody: &Custody, key: LetterKey, record: &Record<'_>) -> Option<Day> {
    if let Some((_, State::Kept | State::Left)) = custody.tally.standing(key) {
        return None;
    }
    Some((record.incident_id, record.sent_at.floor(DAY)))
        .filter(|day| drained(custody, *day) > 0 && !custody.handled.contains_key(&key))
}

fn drained(custody: &Custody, (incident, day): Day) -> u64 {
    custody.tally.counts.incidents.get(&incident).map_or(0, |it| it.drained_on(day))
}
