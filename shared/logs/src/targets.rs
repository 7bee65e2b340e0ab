//! The wanted letters, with the ids and times by which a log can be tied to them.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use dlo_model::causes::log::ERROR_TERMS;

use crate::{pattern::is_plain_id, request::Search, windows::Windows};

/// A shorter value would be found in errors by chance.
const PAYLOAD_ID_MIN_CHARS: usize = 4;

/// A letter's place in the search's list.
pub type LetterIndex = usize;

pub struct Target<'a> {
    pub index: LetterIndex,
    /// Its message id and its job's id. Only these may go into a filter.
    pub ids: Vec<&'a str>,
    /// Those that no other wanted letter has.
    pub payload_ids: Vec<&'a str>,
    pub windows: Windows,
}

pub struct Targets<'a> {
    pub all: Vec<Target<'a>>,
    /// The ids by kind. The reader takes two ids for two messages, so it is given one kind at a time.
    pub message_ids: HashSet<&'a str>,
    pub job_ids: HashSet<&'a str>,
    pub payload_ids: HashSet<&'a str>,
    owners: HashMap<&'a str, Vec<LetterIndex>>,
    /// Every id, and the words of errors.
    keywords: Option<AhoCorasick>,
}

impl<'a> Targets<'a> {
    pub fn of(search: &Search<'a>) -> Self {
        let mut holders: HashMap<&str, HashSet<&str>> = HashMap::new();
        for letter in search.letters {
            for id in &letter.payload_ids {
                holders.entry(id).or_default().insert(&letter.message_id);
            }
        }
        let (all, message_ids, job_ids, payload_ids, owners) = Default::default();
        let mut targets = Self { all, message_ids, job_ids, payload_ids, owners, keywords: None };
        for (index, letter) in search.letters.iter().enumerate() {
            let message_id = Some(letter.message_id.as_str()).filter(|id| is_plain_id(id));
            let job_id = letter.job_id.as_deref().filter(|id| is_plain_id(id));
            let payload_ids = letter.payload_ids.iter().map(String::as_str);
            let target = Target {
                index,
                ids: message_id.into_iter().chain(job_id).collect(),
                payload_ids: payload_ids
                    .filter(|id| id.len() >= PAYLOAD_ID_MIN_CHARS && holders[id].len() == 1)
                    .collect(),
                windows: Windows::of(letter, search),
            };
            targets.message_ids.extend(message_id);
            targets.job_ids.extend(job_id);
            targets.payload_ids.extend(&target.payload_ids);
            for id in target.ids.iter().chain(&target.payload_ids) {
                targets.owners.entry(id).or_default().push(index);
            }
            targets.all.push(target);
        }
        targets.keywords = AhoCorasick::new(targets.owners.keys().chain(ERROR_TERMS)).ok();
        targets
    }

    /// Whether a line may name a letter or tell of an error.
    pub fn may_concern(&self, text: &str) -> bool {
        self.keywords.as_ref().is_none_or(|keywords| keywords.is_match(text))
    }

    /// Several letters can be tries of one job.
    pub fn with_id(&self, id: &str) -> impl Iterator<Item = &Target<'a>> {
        self.owners.get(id).into_iter().flatten().map(|&index| &self.all[index])
    }
}
