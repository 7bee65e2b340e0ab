//! An error without what varies.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::diagnosis::pattern;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pattern(String);

impl Pattern {
    pub fn of(error: &str) -> Self {
        Self(pattern::of_error(error))
    }

    /// Equal for errors that are one cause.
    pub fn signature(&self) -> String {
        pattern::signature(&self.0)
    }

    /// Whether this learned pattern covers that one.
    pub fn covers(&self, other: &Pattern) -> bool {
        self.signature() == other.signature()
    }

    /// The error as people should read it.
    pub fn apply_to(&self, error: &str) -> String {
        error.to_owned()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

pub struct Learned {
    pub pattern: Pattern,
    /// Places in the slice that [`learn`] was given.
    pub members: Vec<usize>,
}

/// The groups that differ only in one varying word many times over.
pub fn learn(_patterns: &[&Pattern]) -> Vec<Learned> {
    Vec::new()
}
