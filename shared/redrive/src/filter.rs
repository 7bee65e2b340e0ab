//! Which letters a person means.

use std::collections::BTreeSet;

use dlo_model::{
    DAY, HOUR, IncidentId, Moment, Record,
    ledger::{Counts, IndexEntry, PageSummary, Status, keys},
};
use dlo_store::Days;
use jiff::Timestamp;
use regex::Regex;

use crate::Condition;

/// A FIFO letter can spend 14 days in its source queue and 14 more in the dead-letter queue.
const LONGEST_DAYS_UNARCHIVED: i32 = 29;
const IDS_SUGGESTED: usize = 6;

/// A letter must meet every part that is set.
#[derive(Clone, Default)]
pub struct Filter {
    /// Ids, or unique starts of them.
    pub incidents: Vec<String>,
    pub message_ids: Vec<String>,
    pub statuses: Vec<Status>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub text: Option<Regex>,
    pub conditions: Vec<Condition>,
}

#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error("no incident's id starts with `{0}`; `dlo incidents --all` lists them")]
    UnknownIncident(String),
    #[error("`{start}` could be {}; give more of the id", candidates.join(" or "))]
    AmbiguousIncident { start: String, candidates: Vec<String> },
    #[error(
        "no letter of {place} belongs to incident `{id}`; `dlo incidents --all` lists them with their queues"
    )]
    IncidentNotHere { id: IncidentId, place: String },
    #[error(
        "no letter of {place} has the message id `{id}`; `dlo letters` lists those that are archived"
    )]
    UnknownLetter { id: String, place: String },
}

/// The one incident whose id, or an alias of it, starts with `given`, and the counts that hold it.
pub fn find_incident<'c>(
    given: &str,
    ledgers: impl IntoIterator<Item = &'c Counts>,
) -> Result<(&'c Counts, IncidentId), LookupError> {
    let start = given.trim().to_ascii_lowercase();
    let found: Vec<_> = (ledgers.into_iter())
        .flat_map(|counts| counts.incidents.keys().map(move |id| (counts, *id)))
        .filter(|(_, id)| !start.is_empty() && id.to_string().starts_with(&start))
        .collect();
    match found[..] {
        [(counts, id)] => Ok((counts, counts.surviving(id))),
        [] => Err(LookupError::UnknownIncident(start)),
        _ => {
            let candidates = found.iter().take(IDS_SUGGESTED).map(|(_, id)| id.to_string());
            Err(LookupError::AmbiguousIncident { start, candidates: candidates.collect() })
        }
    }
}

/// A [`Filter`] whose incidents have been looked up. It notes which of the ids that it names have
/// been met, so that a mistyped one is an error and not an empty result.
#[derive(Clone)]
pub struct Selection {
    filter: Filter,
    incidents: BTreeSet<IncidentId>,
    /// In lower case.
    message_ids: BTreeSet<String>,
    unmet_incidents: BTreeSet<IncidentId>,
    unmet_message_ids: BTreeSet<String>,
}

impl Selection {
    pub fn new(filter: Filter, ledgers: &[&Counts]) -> Result<Self, LookupError> {
        // An incident that has left the ledger still has letters, so a whole id needs no look-up.
        let resolve = |given: &String| match given.parse() {
            Ok(id) => Ok(id),
            Err(_) => find_incident(given, ledgers.iter().copied()).map(|(_, id)| id),
        };
        let mut incidents: BTreeSet<_> =
            filter.incidents.iter().map(resolve).collect::<Result<_, _>>()?;
        for counts in ledgers {
            // An incident and its aliases are one, and closed letters keep the alias.
            let named: BTreeSet<_> = incidents.iter().map(|id| counts.surviving(*id)).collect();
            incidents.extend(
                counts.incidents.keys().filter(|id| named.contains(&counts.surviving(**id))),
            );
        }
        let mut unmet_incidents = incidents.clone();
        unmet_incidents
            .retain(|id| ledgers.iter().all(|counts| !counts.incidents.contains_key(id)));
        let message_ids: BTreeSet<_> =
            filter.message_ids.iter().map(|id| id.to_ascii_lowercase()).collect();
        let unmet_message_ids = message_ids.clone();
        Ok(Self { filter, incidents, message_ids, unmet_incidents, unmet_message_ids })
    }

    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    pub fn incidents(&self) -> &BTreeSet<IncidentId> {
        &self.incidents
    }

    /// In lower case.
    pub(crate) fn message_ids(&self) -> &BTreeSet<String> {
        &self.message_ids
    }

    pub fn takes_incident(&self, id: IncidentId) -> bool {
        self.incidents.is_empty() || self.incidents.contains(&id)
    }

    pub(crate) fn names_letters(&self) -> bool {
        !self.message_ids.is_empty()
    }

    /// Whether it takes the letter itself, and not just its entry, to tell a match.
    pub fn reads_letters(&self) -> bool {
        self.filter.text.is_some() || !self.filter.conditions.is_empty()
    }

    fn has_bounds(&self) -> bool {
        self.filter.since.is_some() || self.filter.until.is_some()
    }

    pub(crate) fn lists_erased(&self) -> bool {
        !self.reads_letters() && (self.names_letters() || !self.filter.statuses.is_empty())
    }

    /// Its pattern, if that is all that it asks of a letter.
    pub fn only_text(&self) -> Option<&Regex> {
        let asks_more = self.names_letters()
            || self.has_bounds()
            || !self.incidents.is_empty()
            || !self.filter.conditions.is_empty();
        self.filter.text.as_ref().filter(|_| !asks_more)
    }

    /// Whether it takes all the letters of an incident, or none.
    pub(crate) fn takes_whole_incidents(&self) -> bool {
        !self.names_letters()
            && !self.reads_letters()
            && !self.has_bounds()
            && self.filter.statuses.is_empty()
    }

    /// As far as the index can tell.
    pub fn matches_entry(&self, entry: &IndexEntry) -> bool {
        let statuses = &self.filter.statuses;
        self.takes_incident(entry.incident_id)
            && (statuses.is_empty() || statuses.contains(&entry.status))
            && self.takes_id_and_time(&entry.message_id, entry.sent_at)
    }

    /// As far as the summary of a page of the index can tell.
    pub fn may_match_on(&self, page: &PageSummary, counts: &Counts) -> bool {
        if self.filter.statuses == [Status::Open] {
            return page.open.keys().any(|id| self.takes_incident(*id));
        }
        (self.incidents.is_empty() || page.may_have_any(&self.incidents))
            && self.days(counts).first.is_none_or(|first| page.last_segment >= keys::day(first))
    }

    /// Whether the index can rule no letter out.
    pub(crate) fn takes_every_entry(&self) -> bool {
        self.incidents.is_empty()
            && !self.names_letters()
            && !self.has_bounds()
            && self.filter.statuses.is_empty()
    }

    pub fn takes_id_and_time(&self, message_id: &str, sent_at: Timestamp) -> bool {
        self.filter.since.is_none_or(|since| sent_at >= since)
            && self.filter.until.is_none_or(|until| sent_at < until)
            && (!self.names_letters()
                || self.message_ids.contains(&message_id.to_ascii_lowercase()))
    }

    pub(crate) fn matches(&self, entry: &IndexEntry, record: &Record<'_>) -> bool {
        self.matches_entry(entry)
            && self.filter.text.as_ref().is_none_or(|regex| has_text(record, regex))
            && self.filter.conditions.iter().all(|condition| condition.holds_for(&record.letter()))
    }

    /// The partitions that can hold a match. An hour is added at each end, for clocks that differ.
    pub(crate) fn days(&self, counts: &Counts) -> Days {
        if self.has_unmet_ids() {
            return Days::default();
        }
        let known = self.incidents.iter().filter_map(|id| counts.incidents.get(id));
        let first = self.filter.since.max(known.map(|incident| incident.first_sent_at).min());
        let last = self.filter.until.map(|until| until.plus(DAY * LONGEST_DAYS_UNARCHIVED));
        Days { first: first.map(|at| at.plus(-HOUR)), last: last.map(|at| at.plus(HOUR)) }
    }

    pub fn note_met(&mut self, entry: &IndexEntry) {
        if self.has_unmet_ids() {
            self.unmet_incidents.remove(&entry.incident_id);
            self.unmet_message_ids.remove(&entry.message_id.to_ascii_lowercase());
        }
    }

    pub(crate) fn has_unmet_ids(&self) -> bool {
        !self.unmet_incidents.is_empty() || !self.unmet_message_ids.is_empty()
    }

    /// For after a search of `place`.
    pub fn require_ids_met(&self, place: &str) -> Result<(), LookupError> {
        let place = place.to_owned();
        match (self.unmet_incidents.first(), self.unmet_message_ids.first()) {
            (Some(id), _) => Err(LookupError::IncidentNotHere { id: *id, place }),
            (None, Some(id)) => Err(LookupError::UnknownLetter { id: id.clone(), place }),
            (None, None) => Ok(()),
        }
    }
}

fn has_text(record: &Record<'_>, regex: &Regex) -> bool {
    let attributes = record.message_attributes.iter();
    let texts = attributes.filter_map(|attribute| str::from_utf8(attribute.value.as_bytes()).ok());
    texts.chain(record.error.as_deref()).chain([record.body.as_ref()]).any(|it| regex.is_match(it))
}
