//! Choosing the letters that one sweep looks up.

use jiff::Timestamp;

use crate::{
    LetterKey,
    ledger::{CauseSource, IndexEntry, SegmentName},
};

/// The most that one sweep looks up.
pub const SAMPLE_LETTERS: usize = 400;
/// More awaited letters than this cannot all be looked up before they must be told of.
pub const FLOOD_LETTERS: u64 = 1_200;
/// Letters that failed together are found by one call, and in one short stretch of the log.
const RUN_LETTERS: usize = 25;

/// A letter that is still to be looked up.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub sent_at: Timestamp,
    pub key: LetterKey,
    pub segment: SegmentName,
    urgency: Urgency,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Awaited,
    HasNoCause,
    HasPresumedCause,
}

impl Candidate {
    pub fn of(entry: &IndexEntry) -> Option<Self> {
        let urgency = match entry.cause {
            CauseSource::Awaited => Urgency::Awaited,
            _ if !entry.is_unconfirmed() => return None,
            CauseSource::Pending => Urgency::HasNoCause,
            _ => Urgency::HasPresumedCause,
        };
        Some(Self {
            sent_at: entry.sent_at,
            key: entry.key(),
            segment: entry.segment.clone(),
            urgency,
        })
    }
}

/// The most urgent candidates. Of too many, it takes runs that are spread evenly over their time.
/// `seed` shifts the runs, so that letters which cannot be found do not keep others out.
pub fn choose(mut candidates: Vec<Candidate>, seed: usize) -> Vec<Candidate> {
    candidates.sort_unstable_by(|a, b| (a.urgency, a).cmp(&(b.urgency, b)));
    candidates.dedup();
    let mut chosen = Vec::new();
    for equals in candidates.chunk_by(|a, b| a.urgency == b.urgency) {
        let room = SAMPLE_LETTERS - chosen.len();
        if equals.len() <= room {
            chosen.extend_from_slice(equals);
        } else if room >= RUN_LETTERS {
            for share in equals.chunks(equals.len().div_ceil(room / RUN_LETTERS)) {
                let start = seed % (share.len().saturating_sub(RUN_LETTERS) + 1);
                chosen.extend(share.iter().skip(start).take(RUN_LETTERS).cloned());
            }
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::examples;

    fn candidates(seconds: Range<i64>, urgency: Urgency) -> impl Iterator<Item = Candidate> {
        seconds.map(move |second| Candidate {
            sent_at: Timestamp::from_second(second).unwrap(),
            key: LetterKey::of(&second.to_string()),
            segment: examples::segment(),
            urgency,
        })
    }

    fn seconds(chosen: &[Candidate]) -> Vec<i64> {
        chosen.iter().map(|candidate| candidate.sent_at.as_second()).collect()
    }

    #[test]
    fn a_flood_is_sampled_in_runs_from_end_to_end() {
        let flood: Vec<_> = candidates(0..16_000, Urgency::Awaited).collect();
        let chosen = seconds(&choose(flood.clone(), 7));
        let starts: Vec<_> = chosen.iter().copied().step_by(RUN_LETTERS).collect();
        assert_eq!(starts, (0..16).map(|run| run * 1_000 + 7).collect::<Vec<_>>());
        assert_eq!(chosen.len(), SAMPLE_LETTERS);
        assert_ne!(seconds(&choose(flood, 500)), chosen);
    }

    #[test]
    fn new_letters_come_before_an_old_flood() {
        let old = candidates(0..9_000, Urgency::HasPresumedCause);
        let all = old.chain(candidates(9_000..9_003, Urgency::Awaited)).collect();
        let chosen = seconds(&choose(all, 0));
        assert_eq!((&chosen[..3], chosen.len()), (&[9_000, 9_001, 9_002][..], 378));
    }
}
