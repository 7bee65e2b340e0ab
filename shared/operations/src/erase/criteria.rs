//! Whether a letter is one of those that a person means to erase.

use dlo_model::{
    Record,
    diagnosis::{TextMatch, find_in_letter, is_unopened},
};
use dlo_redrive::Selection;
use regex::Regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Match,
    /// It has the pattern in another letter case, or as plain text. The `+` of an address is easily
    /// left unescaped, and a letter that is missed is worse here than anywhere.
    NearMiss,
    /// Nothing can be said of it.
    Unopened,
}

#[derive(Clone)]
pub struct Criteria {
    pub selection: Selection,
    /// It matches whatever the filter's pattern matches, and its near misses.
    loose_text: Option<Regex>,
    /// The pattern without its escapes, in case it is a message id.
    plain_text: Option<String>,
}

impl Criteria {
    pub fn new(selection: Selection) -> Self {
        let loosen = |text: &Regex| {
            let either = format!("(?i:{text})|(?i:{})", regex::escape(text.as_str()));
            Regex::new(&either).unwrap_or_else(|_| text.clone())
        };
        let text = selection.filter().text.as_ref();
        let plain_text = text.map(|text| text.as_str().replace('\\', ""));
        Self { loose_text: text.map(loosen), plain_text, selection }
    }

    /// Whether the text is this very id, which `dlo trace` would take it for too.
    pub fn is_named(&self, message_id: &str) -> bool {
        self.selection.filter().conditions.is_empty()
            && self.plain_text.as_ref().is_some_and(|text| text.eq_ignore_ascii_case(message_id))
    }

    /// Nothing, if it is not. Only the index can say which incident it is in now.
    pub fn judge(&self, record: &Record<'_>) -> Option<Verdict> {
        let Self { selection, loose_text, .. } = self;
        if !selection.takes_id_and_time(&record.message_id, record.sent_at) {
            return None;
        }
        if !selection.reads_letters() {
            // The index gives those that are in it, and this is for the ones that are not.
            return selection.takes_incident(record.incident_id).then_some(Verdict::Match);
        }
        if self.is_named(&record.message_id) {
            return Some(Verdict::Match);
        }
        let mut verdict = Verdict::Match;
        if let Some((text, loose_text)) = selection.filter().text.as_ref().zip(loose_text.as_ref())
        {
            verdict = match find_in_letter(record, loose_text) {
                TextMatch::Absent => return None,
                TextMatch::Unopened => Verdict::Unopened,
                TextMatch::Found if find_in_letter(record, text) == TextMatch::Found => {
                    Verdict::Match
                }
                TextMatch::Found => Verdict::NearMiss,
            };
        }
        let conditions = &selection.filter().conditions;
        if conditions.iter().all(|condition| condition.holds_for(&record.letter())) {
            return Some(verdict);
        }
        is_unopened(&record.letter()).then_some(Verdict::Unopened)
    }
}
