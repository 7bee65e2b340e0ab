//! Text that a person looks for, taken as it is.

use std::str::FromStr;

use dlo_model::{
    Record,
    diagnosis::{TextMatch, find_in_letter},
};
use regex::{Regex, RegexBuilder};

const MAX_CHARS: usize = 1_000;

/// Letter case does not matter, and nor do spaces around it. It has no `Debug`, so that it cannot
/// slip into a log.
#[derive(Clone)]
pub struct Phrase {
    text: String,
    pattern: Regex,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPhrase {
    #[error("it is blank, perhaps from an unset variable; give the text to look for")]
    Blank,
    #[error("it is longer than {MAX_CHARS} characters; give a part of it")]
    TooLong,
}

impl FromStr for Phrase {
    type Err = InvalidPhrase;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Text from a file that Windows saved can start with a byte order mark.
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            return Err(InvalidPhrase::Blank);
        }
        if text.chars().count() > MAX_CHARS {
            return Err(InvalidPhrase::TooLong);
        }
        let pattern = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        Ok(Self { text: text.to_owned(), pattern: pattern.map_err(|_| InvalidPhrase::TooLong)? })
    }
}

impl Phrase {
    pub fn pattern(&self) -> &Regex {
        &self.pattern
    }

    /// A message id counts only as a whole. Digits such as `4711` are in many ids by chance.
    pub(crate) fn find_in(&self, record: &Record<'_>) -> TextMatch {
        if self.text.eq_ignore_ascii_case(&record.message_id) {
            return TextMatch::Found;
        }
        find_in_letter(record, &self.pattern)
    }

    /// In lower case, if it has the form of the ids that SQS gives.
    pub(crate) fn as_message_id(&self) -> Option<String> {
        let is_hex = |group: &str| group.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_uuid = self.text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
        (is_uuid && self.text.split('-').all(is_hex)).then(|| self.text.to_ascii_lowercase())
    }
}
