//! Letters wait here, diagnosed, so that they are put into incidents in company.

use dlo_model::{Letter, ledger::Filing};

pub const MAX_LETTERS: usize = 500;
pub const MAX_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct GroupingBuffer {
    /// Letters that need an incident.
    pub diagnosed: Vec<(Letter, Filing)>,
    /// Letters that have one, and whose copy in the archive has yet to be checked.
    pub recognised: Vec<Letter>,
    bytes: usize,
}

impl GroupingBuffer {
    pub fn push_diagnosed(&mut self, letter: Letter, filing: Filing) {
        self.bytes += letter.size_bytes();
        self.diagnosed.push((letter, filing));
    }

    pub fn push_recognised(&mut self, letter: Letter) {
        self.bytes += letter.size_bytes();
        self.recognised.push(letter);
    }

    pub fn filings(&self) -> impl Iterator<Item = &Filing> + Clone {
        self.diagnosed.iter().map(|(_, filing)| filing)
    }

    pub fn is_empty(&self) -> bool {
        self.diagnosed.is_empty() && self.recognised.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.diagnosed.len() + self.recognised.len() >= MAX_LETTERS || self.bytes >= MAX_BYTES
    }
}
