//! Choosing archived letters.

use std::str::FromStr;

use clap::Args;
use dlo_model::{DAY, HOUR, IncidentId, Moment, Record, ledger::Counts};
use dlo_store::Days;
use jiff::Timestamp;
use regex::Regex;

use crate::{condition::Condition, context::find_incident, exit::usage, when::When};

/// A FIFO letter can spend 14 days in its source queue and 14 more in the dead-letter queue.
const LONGEST_DAYS_UNARCHIVED: i32 = 29;
const BLANK: &str = "it is blank, perhaps from an unset variable; give a value, or leave it out";

#[derive(Args, Default)]
#[command(next_help_heading = "Choosing letters")]
pub struct FilterArgs {
    /// Letters of this incident; a unique start of its id is enough
    #[arg(long, value_name = "ID")]
    incident: Vec<Ids>,
    /// The letter with this message id
    #[arg(long, value_name = "ID")]
    message_id: Vec<Ids>,
    /// Sent since: `2h`, a date or a timestamp, in UTC
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Sent before; a date includes that day
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
    /// The body, the error or a text attribute matches this regular expression
    #[arg(long, visible_alias = "regex", value_name = "REGEX", value_parser = pattern)]
    grep: Option<Regex>,
    /// The payload has this JSON path, or meets this condition: `$.total > 100`. If repeated, all must hold
    #[arg(long, visible_alias = "json-path", value_name = "PATH")]
    path: Vec<Condition>,
}

impl FilterArgs {
    pub fn is_empty(&self) -> bool {
        let Self { incident, message_id, since, until, grep, path } = self;
        incident.is_empty()
            && message_id.is_empty()
            && since.or(*until).is_none()
            && grep.is_none()
            && path.is_empty()
    }

    pub fn names_incidents(&self) -> bool {
        !self.incident.is_empty()
    }

    /// Refuses a `--grep` such as `a|` or `.*`, which needs no text to match and so narrows nothing.
    pub fn require_selective_grep(&self) -> anyhow::Result<()> {
        // The second text tells those from `^[^x]*$`, which also matches an empty one.
        let printable: String = (' '..='~').collect();
        match &self.grep {
            Some(grep) if grep.is_match("") && grep.is_match(&printable) => Err(usage(format!(
                "--grep `{grep}` matches even an empty text, so it would choose every letter; \
                 correct it, or pass --all instead"
            ))),
            _ => Ok(()),
        }
    }

    pub fn resolve(self, ledgers: &[&Counts], now: Timestamp) -> anyhow::Result<Filter> {
        // An incident that has left the ledger still has letters, so a whole id needs no look-up.
        let resolve = |given: &String| {
            given
                .parse()
                .or_else(|_| find_incident(given, ledgers.iter().copied()).map(|(_, id)| id))
        };
        let (since, until) = (self.since.map(|it| it.start(now)), self.until.map(|it| it.end(now)));
        if since.zip(until).is_some_and(|(since, until)| since >= until) {
            return Err(usage("--since is not before --until, so no letter could match"));
        }
        Ok(Filter {
            incidents: self
                .incident
                .iter()
                .flat_map(|ids| &ids.0)
                .map(resolve)
                .collect::<Result<_, _>>()?,
            message_ids: self.message_id.into_iter().flat_map(|ids| ids.0).collect(),
            since,
            until,
            text: self.grep,
            conditions: self.path,
        })
    }
}

#[derive(Clone, Default)]
pub struct Filter {
    pub incidents: Vec<IncidentId>,
    pub message_ids: Vec<String>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    text: Option<Regex>,
    conditions: Vec<Condition>,
}

impl Filter {
    pub fn matches(&self, record: &Record<'_>) -> bool {
        let has_text = |regex: &Regex| {
            let attributes = record
                .message_attributes
                .iter()
                .filter_map(|it| str::from_utf8(it.value.as_bytes()).ok());
            attributes
                .chain(record.error.as_deref())
                .chain([record.body.as_ref()])
                .any(|text| regex.is_match(text))
        };
        (self.incidents.is_empty() || self.incidents.contains(&record.incident_id))
            && (self.message_ids.is_empty()
                || self.message_ids.iter().any(|id| id.eq_ignore_ascii_case(&record.message_id)))
            && self.since.is_none_or(|since| record.sent_at >= since)
            && self.until.is_none_or(|until| record.sent_at < until)
            && self.text.as_ref().is_none_or(has_text)
            && self.conditions.iter().all(|condition| condition.holds_for(&record.letter()))
    }

    /// The partitions that can hold a match. An hour is added at each end, for clocks that differ.
    pub fn days(&self, counts: Option<&Counts>) -> Days {
        let known: Vec<_> =
            self.incidents.iter().filter_map(|id| counts?.incidents.get(id)).collect();
        let known = if known.len() == self.incidents.len() { &known[..] } else { &[] };
        let first = self.since.max(known.iter().map(|it| it.opened_at).min());
        let by_sending = self.until.map(|until| until.plus(DAY * LONGEST_DAYS_UNARCHIVED));
        let last =
            by_sending.into_iter().chain(known.iter().map(|it| it.last_archived_at).max()).min();
        Days { first: first.map(|it| it.plus(-HOUR)), last: last.map(|it| it.plus(HOUR)) }
    }
}

/// Ids separated by commas. A stray comma is harmless, as long as there is an id.
#[derive(Clone)]
struct Ids(Vec<String>);

impl FromStr for Ids {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ids = text.split(',').map(str::trim).filter(|id| !id.is_empty());
        let ids: Vec<_> = ids.map(str::to_owned).collect();
        if ids.is_empty() { Err(BLANK) } else { Ok(Self(ids)) }
    }
}

fn pattern(text: &str) -> Result<Regex, String> {
    if text.trim().is_empty() {
        return Err(BLANK.to_owned());
    }
    Regex::new(text).map_err(|error| error.to_string())
}
