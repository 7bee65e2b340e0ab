//! What a queue's tags and its stack say about it, recorded by the sweep for everyone else.

use serde::{Deserialize, Serialize};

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
    /// One sentence for each tag that was ignored.
    pub problems: Vec<String>,
    /// So that `dlo` groups letters as the stack does.
    pub diagnoser: Diagnoser,
    /// The first of these that a payload has splits its incident by its value.
    pub split_at: Vec<Selector>,
    /// Where nudges go, so that `dlo` can send them too.
    pub ticket_queue_url: Option<String>,
    pub chat_queue_url: Option<String>,
}
