//! What one thread is doing, as far as its lines show.

use jiff::{SignedDuration, Timestamp};

use super::report::Report;

/// An error this long after a thread last named a message may be about anything.
const MAX_WORK: SignedDuration = SignedDuration::from_secs(120);
/// An error and the line that says which message failed are at most this far apart.
const MAX_PAIR_GAP: SignedDuration = SignedDuration::from_millis(250);
/// A message that begins this soon after the one before may be running beside it.
const BURST: SignedDuration = SignedDuration::from_millis(2);
/// If it then fails this quickly, the work really is that fast and there was no burst.
const AT_ONCE: SignedDuration = SignedDuration::from_millis(4);

/// What a thread last did. The numbers are indexes of tries.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// It may be between an error and the line that names its message, in either order.
    Unknown,
    Idle,
    Working(usize, Previous),
    /// It said that the message failed, and has not said why.
    Announced(usize),
    Failed(usize),
    /// It logged an error, and has not said for which message.
    Unclaimed(&'a Report),
    /// It said that the message failed, this long after an error.
    Claimed(usize, SignedDuration),
}

/// What became of the message before the one in hand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Previous {
    Ended,
    NotSeenToEnd,
    JustBegun,
}

impl Previous {
    /// Whether the message in hand is the only one that an error after `waited` can be about.
    pub fn is_ruled_out(self, report: &Report, waited: SignedDuration) -> bool {
        match self {
            Self::Ended => true,
            Self::NotSeenToEnd => !report.is_concurrent,
            Self::JustBegun => !report.is_concurrent && waited <= AT_ONCE,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Thread<'a> {
    pub step: Step<'a>,
    pub since: Timestamp,
    pub last_try: Option<usize>,
    /// It was seen to work on two messages at once, so position proves nothing in it.
    pub overlaps: bool,
    /// It began a message when the one before was not seen to end.
    pub left_one_open: bool,
    pub logs_success: bool,
}

impl<'a> Thread<'a> {
    pub fn new(step: Step<'a>, since: Timestamp) -> Self {
        Self {
            step,
            since,
            last_try: None,
            overlaps: false,
            left_one_open: false,
            logs_success: false,
        }
    }

    /// Its step, unless that was too long ago to explain a line written `at` this time.
    pub fn step_at(&self, at: Timestamp) -> Step<'a> {
        let limit = match self.step {
            Step::Working(..) => MAX_WORK,
            // A second error may yet show that the first was the open message's.
            Step::Failed(_) if self.left_one_open => MAX_WORK,
            _ => MAX_PAIR_GAP,
        };
        if at.duration_since(self.since) <= limit { self.step } else { Step::Idle }
    }

    /// Notes that it turns to the try at `index`, and returns what became of the one before.
    pub fn turn_to(&mut self, index: usize, at: Timestamp) -> Previous {
        self.last_try = Some(index);
        match self.step_at(at) {
            Step::Working(same, previous) if same == index => previous,
            Step::Working(..) => {
                self.left_one_open = true;
                if at.duration_since(self.since) <= BURST {
                    Previous::JustBegun
                } else {
                    Previous::NotSeenToEnd
                }
            }
            _ => Previous::Ended,
        }
    }
}
