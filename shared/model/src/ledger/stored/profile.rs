//! What a queue's tags and its stack say about it, recorded by the sweep for everyone else.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Rules;
use crate::{
    Mode,
    diagnosis::{Diagnoser, Selector},
};

/// Tags are outside text. Whoever uses a destination checks it against those the stack was given.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub owner: Option<String>,
    pub runbook: Option<String>,
    pub mode: Option<Mode>,
    pub log_group: Option<String>,
    /// Whether the stack was given any log group, and so looks up what `dlo` archives.
    pub reads_logs: bool,
    pub tracker_project: Option<String>,
    pub chat_route: Option<String>,
    #[serde(skip_serializing_if = "Rules::is_empty")]
    pub rules: Rules,
    /// One sentence for each tag that was ignored.
    pub problems: Vec<String>,
    /// So that `dlo` groups letters as the stack does.
    pub diagnoser: Diagnoser,
    /// The first of these that a payload has splits its incident by its value.
    pub split_at: Vec<Selector>,
    /// Where nudges go, so that `dlo` can send them too.
    pub ticket_queue_url: Option<String>,
    pub chat_queue_url: Option<String>,
    /// What a nudge to the second of those reaches.
    pub notifiers: Notifiers,
}

/// What `alarm-to-chat` has been given.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notifiers {
    Chat,
    Pager,
    /// Also where the stack has not said.
    #[default]
    Both,
}

impl Profile {
    pub fn has_chat(&self) -> bool {
        self.chat_queue_url.is_some() && self.notifiers != Notifiers::Pager
    }

    pub fn has_pager(&self) -> bool {
        self.chat_queue_url.is_some() && self.notifiers != Notifiers::Chat
    }
}

impl FromStr for Notifiers {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "chat" => Ok(Self::Chat),
            "pager" => Ok(Self::Pager),
            "both" => Ok(Self::Both),
            _ => Err("`chat`, `pager` or `both`"),
        }
    }
}
