//! One word of a pattern.

use super::{
    names, ordinary, spelling,
    words::{Role, Word},
};
use crate::diagnosis::pattern::{WORD_MAX_BYTES, vocabulary};

const VARYING: &str = "*";
pub const LEARNED: &str = "‹…›";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// `*`, for an id, a number, an address or a quoted value.
    Varying,
    /// `‹customer.name›`, for one of the letter's own values.
    Value,
    /// `‹…›`, for a word that was found to vary.
    Learned,
    /// A type, a code or a name, which is never generalised.
    Fixed,
    /// A word that errors are written in. Many of them in one place are many causes.
    Ordinary,
    /// Any other word. Many of them in one place are data.
    Unusual,
}

/// Its text says all there is to know, so a stored pattern reads back as it was.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Part {
    pub text: String,
    pub kind: Kind,
    /// What is compared. It is empty for what is left out of comparisons.
    pub stem: String,
}

impl Part {
    pub fn of(error: &str, word: &Word) -> Self {
        let text = &error[word.span.clone()];
        let text = &text[..text.floor_char_boundary(WORD_MAX_BYTES)];
        match word.role {
            Role::Varying if is_path_of_value(text) => Self::parse(text),
            Role::Varying => Self::parse(VARYING),
            Role::Name => Self::parse(&format!("'{}'", names::without_indexes(text))),
            Role::Type | Role::Code if !spelling::is_significant(text) => {
                Self::parse(&format!("'{text}'"))
            }
            Role::Type | Role::Code | Role::Plain => Self::parse(text),
        }
    }

    pub fn parse(text: &str) -> Self {
        let kind = kind_of(text);
        let word = text.trim_matches('\'').to_lowercase();
        let stem = match kind {
            Kind::Varying | Kind::Value => String::new(),
            // `item` and `items` are two fields, but `1 item` and `2 items` are one error.
            Kind::Fixed | Kind::Learned => word,
            Kind::Ordinary | Kind::Unusual => singular(&word).to_owned(),
        };
        Self { text: text.to_owned(), kind, stem }
    }

    /// A list of three ids reads the same as a list of none.
    pub fn is_compared(&self) -> bool {
        !self.stem.is_empty()
    }
}

fn kind_of(text: &str) -> Kind {
    match text {
        VARYING => Kind::Varying,
        LEARNED => Kind::Learned,
        _ if is_path_of_value(text) => Kind::Value,
        _ if text.starts_with('\'') || spelling::is_significant(text) => Kind::Fixed,
        _ if text.starts_with(spelling::is_unspaced) || ordinary::is_ordinary(text) => {
            Kind::Ordinary
        }
        _ => Kind::Unusual,
    }
}

fn is_path_of_value(text: &str) -> bool {
    text.starts_with('‹') && text.ends_with('›') && text != LEARNED && !text.contains(' ')
}

fn singular(word: &str) -> &str {
    Some(vocabulary::singular(word)).filter(|stem| !stem.is_empty()).unwrap_or(word)
}
