//! Whether a pass goes on, and how it ends. It is complete only if the queue's depth bears that out.

use dlo_model::{Depth, Mode, ledger::Reason};

/// Rounds in a row that bring nothing before the depth is left unexplained.
const IDLE_ROUNDS: u32 = 3;
const NEAR_IN_FLIGHT_CAP: u64 = 115_000;
/// A pass has kept up if no more letters wait than came in a fifth of its last window.
const WINDOW_SHARE_WAITING: u64 = 5;
const WAITING_MAX_LETTERS: u64 = 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The letters that are held account for the whole depth.
    Complete,
    /// Every letter of the backlog was reached, and what SQS still counts has just arrived or has
    /// just been deleted.
    KeptUp,
    Short(Reason),
}

impl Ending {
    /// Whether the kept letters that a pass did not receive have left the queue. `missing` is their
    /// number, and `not_held` is how many letters SQS counts beyond those that were received.
    pub(crate) fn shows_that_letters_left(self, missing: u64, not_held: u64) -> bool {
        match self {
            Self::Complete => true,
            // What still waits has just arrived. If it is too few to be the missing letters even so,
            // they have gone, and one that has not is open again as soon as it is received.
            Self::KeptUp => missing > not_held,
            Self::Short(_) => false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Continue,
    End(Ending),
}

/// What a pass has done so far.
#[derive(Debug, Clone, Copy, Default)]
pub struct PassState {
    pub mode: Mode,
    pub is_fifo: bool,
    /// The queue's depth when the pass began.
    pub backlog: u64,
    pub seen: u64,
    pub held: u64,
    pub deleted: u64,
    /// Rounds in a row that brought no letter.
    pub idle_rounds: u32,
    /// How many letters came in the last ten seconds, each time that ten more have passed.
    pub seen_in_window: Option<u64>,
    pub has_receive_failed: bool,
}

impl PassState {
    /// A FIFO group gives nothing more until its letters are deleted, so each round must be.
    pub fn takes_turns(&self) -> bool {
        self.mode == Mode::Drain && self.is_fifo
    }
}

pub fn next_step(pass: &PassState, depth: Depth) -> Step {
    if !pass.has_receive_failed && depth.total() <= pass.held {
        Step::End(Ending::Complete)
    } else if keeps_up(pass, depth) {
        Step::End(Ending::KeptUp)
    } else if pass.idle_rounds < IDLE_ROUNDS {
        Step::Continue
    } else {
        Step::End(why_dry(pass, depth))
    }
}

fn keeps_up(pass: &PassState, depth: Depth) -> bool {
    let Some(seen_in_window) = pass.seen_in_window else { return false };
    let just_arrived = (seen_in_window / WINDOW_SHARE_WAITING).min(WAITING_MAX_LETTERS);
    // In a kept FIFO queue, what waits may be behind its group and never come.
    let may_be_blocked = pass.is_fifo && pass.mode == Mode::Keep;
    pass.seen > pass.backlog
        && pass.idle_rounds == 0
        && !may_be_blocked
        && depth.visible + depth.delayed <= just_arrived.max(1)
        && depth.in_flight <= pass.held + pass.deleted
}

fn why_dry(pass: &PassState, depth: Depth) -> Ending {
    let count_may_lag = pass.seen >= pass.backlog && depth.total() <= pass.deleted + pass.held;
    if pass.has_receive_failed {
        Ending::Short(Reason::QueueFailed)
    } else if pass.held.max(depth.in_flight) >= NEAR_IN_FLIGHT_CAP {
        Ending::Short(Reason::InFlightCap)
    } else if pass.is_fifo && pass.held > 0 && depth.visible > 0 {
        Ending::Short(Reason::FifoGroupBlocked)
    } else if count_may_lag {
        Ending::KeptUp
    } else {
        Ending::Short(Reason::HeldElsewhere)
    }
}

#[cfg(test)]
mod tests {
    use super::{Ending::*, *};

    fn step(pass: PassState, visible: u64, in_flight: u64) -> Step {
        next_step(&pass, Depth { visible, in_flight, delayed: 0 })
    }

    fn keeping(held: u64) -> PassState {
        PassState { backlog: 100, seen: held, held, ..PassState::default() }
    }

    fn draining(deleted: u64) -> PassState {
        PassState { mode: Mode::Drain, seen: deleted, deleted, ..keeping(0) }
    }

    #[test]
    fn a_pass_is_complete_when_it_holds_all_that_sqs_counts() {
        assert_eq!(step(keeping(100), 0, 100), Step::End(Complete));
        assert_eq!(step(draining(100), 0, 0), Step::End(Complete));
        assert_eq!(step(keeping(99), 1, 99), Step::Continue);
        let failed = PassState { has_receive_failed: true, ..keeping(100) };
        assert_eq!(step(failed, 0, 100), Step::Continue);
    }

    #[test]
    fn a_dry_queue_that_is_not_empty_has_a_reason() {
        let dry = |pass| PassState { idle_rounds: 3, ..pass };
        for (pass, visible, in_flight, ending) in [
            (keeping(60), 0, 100, Short(Reason::HeldElsewhere)),
            (PassState { is_fifo: true, ..keeping(10) }, 90, 10, Short(Reason::FifoGroupBlocked)),
            (keeping(120_000), 5, 120_000, Short(Reason::InFlightCap)),
            (
                PassState { has_receive_failed: true, ..keeping(0) },
                9,
                0,
                Short(Reason::QueueFailed),
            ),
            (draining(100), 40, 0, KeptUp),
            (draining(60), 0, 40, Short(Reason::HeldElsewhere)),
        ] {
            assert_eq!(step(dry(pass), visible, in_flight), Step::End(ending), "{pass:?}");
        }
    }

    #[test]
    fn a_purge_is_noticed_even_if_letters_never_stop_arriving() {
        assert!(KeptUp.shows_that_letters_left(500, 7));
        assert!(!KeptUp.shows_that_letters_left(5, 7), "they may be among those that wait");
        assert!(!Short(Reason::OutOfTime).shows_that_letters_left(500, 7));
    }

    #[test]
    fn steady_arrivals_end_a_pass_once_its_backlog_is_gone() {
        let steady = |pass| PassState { seen_in_window: Some(500), ..pass };
        assert_eq!(step(steady(draining(600)), 7, 0), Step::End(KeptUp));
        assert_eq!(step(steady(keeping(600)), 7, 600), Step::End(KeptUp));
        assert_eq!(step(draining(600), 7, 0), Step::Continue, "too soon to tell");
        assert_eq!(step(steady(draining(600)), 400, 0), Step::Continue, "it is behind");
        assert_eq!(step(steady(keeping(600)), 7, 650), Step::Continue, "another reader has some");
    }
}
