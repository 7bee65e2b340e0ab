//! A versioned digest of what makes two letters the same kind of failure.

use std::{cell::RefCell, collections::HashMap};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Raised whenever the same letter would get another fingerprint.
pub const ALGORITHM_VERSION: u32 = 1;
const REMEMBERED: usize = 512;
const REMEMBERED_MAX_BYTES: usize = 2_048;

thread_local! {
    /// A flood repeats a few fingerprints, so most letters need no digest.
    static RECENT: RefCell<HashMap<Vec<u8>, Fingerprint>> = RefCell::default();
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fingerprint(String);

impl Fingerprint {
    pub(super) fn digest() -> Parts {
        Parts(Vec::with_capacity(512))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub(super) struct Parts(Vec<u8>);

impl Parts {
    pub fn add(&mut self, part: &str) {
        self.0.extend((part.len() as u64).to_be_bytes());
        self.0.extend(part.as_bytes());
    }

    /// Of the parts so far.
    pub fn fingerprint(&self) -> Fingerprint {
        RECENT.with_borrow_mut(|recent| {
            if let Some(known) = recent.get(&self.0) {
                return known.clone();
            }
            let hash = Sha256::digest(&self.0)[..8]
                .iter()
                .fold(0, |hash, &byte| hash << 8 | u64::from(byte));
            let fingerprint = Fingerprint(format!("v{ALGORITHM_VERSION}:{hash:016x}"));
            if recent.len() == REMEMBERED {
                recent.clear();
            }
            if self.0.len() <= REMEMBERED_MAX_BYTES {
                recent.insert(self.0.clone(), fingerprint.clone());
            }
            fingerprint
        })
    }
}
