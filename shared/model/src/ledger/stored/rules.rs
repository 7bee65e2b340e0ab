//! What a team has chosen to hear of a queue's incidents, and how loudly.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::IncidentId;

/// A queue's tag replaces the stack's default for that one rule.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub stack: RuleSet,
    pub tags: RuleSet,
}

/// Each is nothing where it was not given, or could not be read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RuleSet {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_letters: Option<MinLetters>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignore: Option<Ignore>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mention: Option<Mentions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<Paging>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct MinLetters(pub u64);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ignore {
    pub incidents: Vec<IncidentId>,
    pub kinds: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mentions(pub Vec<Mention>);

/// Only the chat service can tell whether an id is one of its own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mention {
    /// Those in the channel who are online.
    Here,
    Everyone,
    Id(String),
    /// For a service whose ids do not say whether they are a person's or a group's.
    Group(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Paging {
    Off,
    At(Severity),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Critical,
    Error,
    Warning,
    Info,
}

/// The rule that keeps an incident from tickets, chat and the pager.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    TooFewLetters,
    IgnoredId,
    IgnoredKind,
}

impl Rules {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn min_letters(&self) -> u64 {
        self.tags.min_letters.or(self.stack.min_letters).map_or(1, |MinLetters(letters)| letters)
    }

    pub fn ignore(&self) -> Option<&Ignore> {
        self.tags.ignore.as_ref().or(self.stack.ignore.as_ref())
    }

    pub fn ignores_id(&self, id: IncidentId) -> bool {
        self.ignore().is_some_and(|ignore| ignore.incidents.contains(&id))
    }

    pub fn mentions(&self) -> &[Mention] {
        let mentions = self.tags.mention.as_ref().or(self.stack.mention.as_ref());
        mentions.map_or(&[], |Mentions(all)| all)
    }

    /// Nothing, if the queue does not page.
    pub fn severity(&self) -> Option<Severity> {
        match self.tags.page.or(self.stack.page)? {
            Paging::Off => None,
            Paging::At(severity) => Some(severity),
        }
    }

    /// Whether a letter can arrive without anyone being told.
    pub fn may_hold_back(&self) -> bool {
        self.min_letters() > 1 || self.ignore().is_some_and(|it| *it != Ignore::default())
    }
}
