//! The id of an incident.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Ten hex digits, the same in the archive, the ticket and chat.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct IncidentId(u64);

impl IncidentId {
    const DIGITS: usize = 10;

    /// Marks the ticket that lists a storm's incidents, as an incident's id marks its own.
    pub fn of_list(bucket: &str, since: Timestamp) -> Self {
        Self::of_parts(bucket, &since.to_string())
    }

    pub(crate) fn of_parts(place: &str, name: &str) -> Self {
        let bytes = Sha256::new().chain_update(place).chain_update(name).finalize();
        Self(bytes[..Self::DIGITS / 2].iter().fold(0, |id, &byte| id << 8 | u64::from(byte)))
    }
}

impl fmt::Display for IncidentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:01$x}", self.0, Self::DIGITS)
    }
}

impl Serialize for IncidentId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl FromStr for IncidentId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let id = u64::from_str_radix(text, 16).ok().filter(|_| text.len() == Self::DIGITS);
        id.map(Self).ok_or("an incident id of ten hex digits")
    }
}

impl TryFrom<String> for IncidentId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
