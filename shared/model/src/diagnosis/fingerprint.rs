//! A versioned digest of what makes two letters the same kind of failure.

use std::{cell::RefCell, collections::HashMap};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Raised whenever the same letter would get another fingerprint.
pub const ALGORITHM_VERSION: u32 = 1;
/// Of the fingerprints that a ledger makes from a cause. They never equal a letter's own.
const CAUSE_VERSION: u32 = 2;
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

    pub(crate) fn of_cause(parts: &[&str]) -> Self {
        let mut digest = Self::digest();
        parts.iter().for_each(|part| digest.add(part));
        Self(format!("v{CAUSE_VERSION}:{:016x}", digest.hash()))
    }

    /// The `1` of `v1:…`.
    pub(crate) fn version(&self) -> u32 {
        if self.0.starts_with("v1:") { ALGORITHM_VERSION } else { CAUSE_VERSION }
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

    fn hash(&self) -> u64 {
        Sha256::digest(&self.0)[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte))
    }

    /// Of the parts so far.
    pub fn fingerprint(&self) -> Fingerprint {
        RECENT.with_borrow_mut(|recent| {
            if let Some(known) = recent.get(&self.0) {
                return known.clone();
            }
            let fingerprint = Fingerprint(format!("v{ALGORITHM_VERSION}:{:016x}", self.hash()));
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
