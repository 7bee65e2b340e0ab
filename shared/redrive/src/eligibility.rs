//! Whether a letter may be sent or discarded. It is asked for the plan, and again before each step.

use dlo_model::ledger::{ChosenAs, IndexEntry, Status};

/// Which closed letters a request can take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breadth {
    OpenOnly,
    /// Also those that left the queue or aged.
    Unhandled,
    /// Also discarded ones: a discard can be taken back, letter by letter.
    Named,
}

/// What a turn with the queue has shown of a letter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InQueue {
    /// It was received, or it may be among the letters that SQS did not hand over.
    Maybe,
    No,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exclusion {
    AlreadyHandled,
    NoLongerOpen,
    /// The letter came back, and its newest attempt stands for it.
    EarlierAttempt,
}

pub fn eligibility(
    entry: &IndexEntry,
    in_queue: InQueue,
    breadth: Breadth,
) -> Result<ChosenAs, Exclusion> {
    match entry.status {
        _ if entry.is_erased() => Err(Exclusion::AlreadyHandled),
        Status::Open if entry.is_drained() || in_queue == InQueue::Maybe => Ok(ChosenAs::Open),
        Status::Open | Status::Left | Status::Aged => match breadth {
            Breadth::OpenOnly => Err(Exclusion::NoLongerOpen),
            Breadth::Unhandled | Breadth::Named => Ok(ChosenAs::Closed),
        },
        Status::Discarded if breadth == Breadth::Named => Ok(ChosenAs::Discarded),
        Status::Discarded | Status::Redriven | Status::Erased => Err(Exclusion::AlreadyHandled),
        Status::Returned => Err(Exclusion::EarlierAttempt),
    }
}

impl Breadth {
    /// The breadth that takes no letter in a state that its person did not agree to.
    pub fn of(chosen_as: ChosenAs) -> Self {
        match chosen_as {
            ChosenAs::Open => Self::OpenOnly,
            ChosenAs::Closed => Self::Unhandled,
            ChosenAs::Discarded => Self::Named,
        }
    }
}

#[cfg(test)]
mod tests {
    use dlo_model::{Record, examples, ledger::Place};

    use super::{Breadth::*, Exclusion::*, *};

    fn entry(status: Status, place: Place) -> IndexEntry {
        let (letter, queue) = (examples::letter("{}"), examples::queue());
        let id = "0123456789".parse().unwrap();
        let diagnosis = examples::diagnose(&letter);
        let record = Record::new(&letter, &queue, &diagnosis, id, examples::NOW);
        IndexEntry { status, place, ..IndexEntry::of(&record, "segment".to_owned().into()) }
    }

    #[test]
    fn a_kept_letter_is_open_unless_the_queue_is_seen_not_to_have_it() {
        let kept = entry(Status::Open, Place::Queue);
        for (in_queue, breadth, expected) in [
            (InQueue::Maybe, OpenOnly, Ok(ChosenAs::Open)),
            (InQueue::No, OpenOnly, Err(NoLongerOpen)),
            (InQueue::No, Unhandled, Ok(ChosenAs::Closed)),
        ] {
            assert_eq!(eligibility(&kept, in_queue, breadth), expected, "{in_queue:?} {breadth:?}");
        }
    }

    #[test]
    fn any_other_letter_goes_by_its_status() {
        for (status, breadth, expected) in [
            (Status::Open, OpenOnly, Ok(ChosenAs::Open)),
            (Status::Left, OpenOnly, Err(NoLongerOpen)),
            (Status::Aged, Unhandled, Ok(ChosenAs::Closed)),
            (Status::Discarded, Unhandled, Err(AlreadyHandled)),
            (Status::Discarded, Named, Ok(ChosenAs::Discarded)),
            (Status::Redriven, Named, Err(AlreadyHandled)),
            (Status::Erased, Named, Err(AlreadyHandled)),
            (Status::Returned, Named, Err(EarlierAttempt)),
        ] {
            let found = eligibility(&entry(status, Place::Archive), InQueue::Maybe, breadth);
            assert_eq!(found, expected, "{status} {breadth:?}");
        }
    }
}
