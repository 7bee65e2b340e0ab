//! What the command line asked for.

use dlo_frontend::{Archive, Place};
use dlo_model::QueueRef;

#[derive(Clone)]
pub struct Options {
    pub places: Vec<Place>,
    pub archive: Archive,
    /// The one queue to open on.
    pub queue: Option<QueueRef>,
    /// The consumer's, for a peek and for watching a wave.
    pub log_group: Option<String>,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Full,
    /// The pages have no actions, and the server has no routes for them.
    ReadOnly,
}
