//! What a letter is looked up by.

use std::{cmp::Ordering, fmt};

use base64::{Engine, display::Base64Display, prelude::BASE64_STANDARD_NO_PAD};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// 128 bits of a message id's digest: fixed in size, and too many to collide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "&str")]
pub struct LetterKey([u8; 16]);

impl LetterKey {
    pub fn of(message_id: &str) -> Self {
        let digest = Sha256::digest(message_id);
        Self(std::array::from_fn(|index| digest[index]))
    }
}

/// The order of the bytes, without the call to `memcmp` that a sweep would make millions of times.
impl Ord for LetterKey {
    fn cmp(&self, other: &Self) -> Ordering {
        u128::from_be_bytes(self.0).cmp(&u128::from_be_bytes(other.0))
    }
}

impl PartialOrd for LetterKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for LetterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Base64Display::new(&self.0, &BASE64_STANDARD_NO_PAD).fmt(f)
    }
}

impl Serialize for LetterKey {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl TryFrom<&str> for LetterKey {
    type Error = &'static str;

    fn try_from(text: &str) -> Result<Self, Self::Error> {
        let bytes = BASE64_STANDARD_NO_PAD.decode(text).ok();
        bytes.and_then(|bytes| bytes.try_into().ok()).map(Self).ok_or("not a letter's key")
    }
}
