//! What an erasure does to a letter's entry, and to a copy of it that comes back later.

use jiff::Timestamp;

use super::LedgerWriter;
use crate::{
    Letter, LetterKey,
    ledger::{CauseSource, Filing, IndexEntry, Place, Status, keys},
};

impl IndexEntry {
    /// As entry `number` of the journal says. What was done with the letter before is kept.
    pub(crate) fn erase(&mut self, number: u64, at: Timestamp) {
        if self.is_erased() {
            return;
        }
        // One that only seems to have left must be recognised if it shows again.
        if self.place == Place::Queue || self.status == Status::Left || self.is_assumed {
            self.place = Place::Deleting;
        }
        match self.status {
            Status::Open => (self.status, self.closed_at) = (Status::Erased, Some(at)),
            Status::Returned | Status::Erased => {}
            closed => (self.status, self.closed_as) = (Status::Erased, Some(closed)),
        }
        // There is no letter left to look up.
        if self.cause == CauseSource::Awaited {
            self.cause = CauseSource::Unknown;
        }
        self.erasure = Some(number);
    }
}

impl LedgerWriter {
    /// If this new letter is the redriven copy of an erased one, it is erased too: it gets an
    /// entry, and must not be archived. Returns whether it is.
    pub fn erase_if_return(&mut self, letter: &Letter, filing: &Filing, now: Timestamp) -> bool {
        let key = LetterKey::of(&letter.message_id);
        let earlier = filing.ids_as_a_return(key).find_map(|id| self.originals.get(&id));
        let original = earlier.and_then(|(original, _)| self.entry(*original));
        let Some(original) = original.filter(|entry| entry.status == Status::Erased) else {
            return false;
        };
        let (earlier, id, erasure) = (original.key(), original.incident_id, original.erasure);
        let sent_at = letter.sent_at().unwrap_or(now);
        let entry = IndexEntry {
            status: Status::Erased,
            place: Place::Deleting,
            closed_at: Some(now),
            erasure,
            // No segment has it. This name keeps the page in its order.
            ..IndexEntry::new(&letter.message_id, keys::moment(now), id, sent_at)
        };
        self.insert(key, entry);
        self.link(key, earlier);
        true
    }
}
