//! Why the letters of an incident belong together.

use serde::{Deserialize, Serialize};

use crate::diagnosis::{Basis, Fingerprint};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IncidentBasis {
    /// They carry errors that read the same, but for what varies.
    Error,
    /// The consumer's log has errors for them that read the same.
    LoggedError,
    /// Their batches failed with one error, and the log does not show which letter threw it.
    BatchError,
    /// Another letter of their batch threw.
    Bystanders,
    /// No cause is known, and their shapes are alike. Only shapes of one family are compared.
    Shape {
        family: Fingerprint,
    },
    /// Their cause is being looked up, and nobody is told of them yet.
    Awaited,
    /// They are the rest of a flood whose sample had several causes.
    NotLookedUp,
    Drill,
    /// The queue has too many incidents for another.
    Overflow,
    Undiagnosed,
}

impl IncidentBasis {
    pub(crate) fn family(&self) -> Option<&Fingerprint> {
        match self {
            Self::Shape { family } => Some(family),
            _ => None,
        }
    }

    pub fn is_from_log(&self) -> bool {
        matches!(self, Self::LoggedError | Self::BatchError | Self::Bystanders)
    }

    /// Whether what the payloads have in common can say something about the failure.
    pub(crate) fn may_blame_payload(&self) -> bool {
        matches!(self, Self::Error | Self::LoggedError | Self::Shape { .. })
    }

    /// Whether a queue has at most one such incident, which the limit on incidents leaves out.
    pub(crate) fn is_outside_limit(&self) -> bool {
        matches!(self, Self::Awaited | Self::NotLookedUp | Self::Overflow)
    }
}

impl From<Basis> for IncidentBasis {
    fn from(basis: Basis) -> Self {
        match basis {
            Basis::Error => Self::Error,
            Basis::Shape { family } => Self::Shape { family },
            Basis::Drill => Self::Drill,
            Basis::Overflow => Self::Overflow,
            Basis::Undiagnosed => Self::Undiagnosed,
        }
    }
}
