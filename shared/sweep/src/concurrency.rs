//! How many receives to have under way, so that memory is bounded by bytes, not by letters.

use dlo_queue::{BATCH_MAX_ENTRIES, Received};

/// Two, so that one empty reply is never taken for an empty queue.
const FEWEST_RECEIVES: usize = 2;
const MOST_RECEIVES: usize = 64;
/// What the replies under way may hold, going by the largest letter seen lately.
const REPLIES_MAX_BYTES: usize = 24 << 20;

#[derive(Default)]
pub struct ReceiveConcurrency {
    receives: usize,
    largest_bytes: usize,
}

impl ReceiveConcurrency {
    pub fn receives(&self) -> usize {
        self.receives
    }

    pub fn restart(&mut self) {
        self.receives = self.receives.max(FEWEST_RECEIVES);
    }

    /// An empty reply takes one receive away, and a full one adds one.
    pub fn observe(&mut self, reply: &[Received]) {
        let Some(largest) = reply.iter().map(|it| it.letter.size_bytes()).max() else {
            self.receives = self.receives.saturating_sub(1);
            return;
        };
        self.largest_bytes = largest.max(self.largest_bytes - self.largest_bytes / 64).max(1);
        let affordable = REPLIES_MAX_BYTES / (self.largest_bytes * BATCH_MAX_ENTRIES);
        let wanted = self.receives + usize::from(reply.len() > 1);
        self.receives = wanted.clamp(1, affordable.clamp(FEWEST_RECEIVES, MOST_RECEIVES));
    }
}

#[cfg(test)]
mod tests {
    use dlo_model::Letter;
    use dlo_queue::Receipt;

    use super::*;

    fn after(replies: usize, letter_bytes: usize, concurrency: &mut ReceiveConcurrency) -> usize {
        let letter = Letter { body: "x".repeat(letter_bytes), ..Letter::default() };
        let reply =
            [0, 1].map(|_| Received { letter: letter.clone(), receipt: Receipt(String::new()) });
        (0..replies).for_each(|_| concurrency.observe(&reply));
        concurrency.receives()
    }

    #[test]
    fn one_large_letter_lowers_it_at_once_and_for_a_while() {
        let mut concurrency = ReceiveConcurrency::default();
        assert_eq!(after(200, 1_000, &mut concurrency), 64);
        assert_eq!(after(1, 1 << 20, &mut concurrency), 2);
        assert_eq!(after(10, 1_000, &mut concurrency), 2);
        assert_eq!(after(400, 1_000, &mut concurrency), 64);
    }
}
