//! A person's view of work under way.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

/// Counts letters as they are met, and carries a request to stop at the next safe point.
#[derive(Debug, Clone, Default)]
pub struct Progress {
    letters: Arc<AtomicU64>,
    is_stopped: Arc<AtomicBool>,
}

impl Progress {
    pub fn advance(&self, letters: u64) {
        self.letters.fetch_add(letters, Relaxed);
    }

    pub fn letters(&self) -> u64 {
        self.letters.load(Relaxed)
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    /// For cleaning up after a stop. Returns whether there was one.
    pub fn resume(&self) -> bool {
        self.is_stopped.swap(false, Relaxed)
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }
}
