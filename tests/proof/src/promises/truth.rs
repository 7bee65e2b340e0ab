//! What really happened to each letter, from the fake and the traces. It never asks the ledger.

use std::{collections::BTreeMap, io::Read};

use dlo_fake::Departure;
use dlo_model::{
    Letter, Mode, Record,
    ledger::{HandledLetter, SegmentName, Status},
};
use flate2::read::GzDecoder;
use jiff::Timestamp;

use crate::{
    stack::{Role, SegmentPut, Trace},
    story::{Released, Removal, Story},
};

pub struct Truth {
    /// Every message that was ever in the dead-letter queue, by its id.
    pub letters: BTreeMap<String, DeadLetter>,
    pub traces: Vec<Trace>,
    pub now: Timestamp,
}

#[derive(Default)]
pub struct DeadLetter {
    pub letter: Letter,
    /// Nothing, while it is in the queue.
    pub departure: Option<Departure>,
    pub copies: Vec<ArchivedCopy>,
    /// The entries of the journal that name it, in their order.
    pub handlings: Vec<Handling>,
    /// The first entry of the journal that erased it.
    pub erasure: Option<Handling>,
    /// It is a copy of an erased letter, and the journal has said both since then.
    pub copy_of_erased_since: Option<Timestamp>,
    pub was_received_by_drain: bool,
    pub is_from_release: bool,
    /// A segment of its was removed, and the index may since have been written from the segments.
    pub may_be_lost_to_reindex: bool,
}

/// A line of a segment.
pub struct ArchivedCopy {
    pub key: String,
    pub is_exact: bool,
    pub written_at: Timestamp,
    /// As the line itself says.
    pub archived_at: Timestamp,
    pub removed_at: Option<Timestamp>,
    /// It is in the last segment of a run that met trouble.
    pub may_be_uncommitted: bool,
}

pub struct Handling {
    pub letter: HandledLetter,
    /// A position among the traces.
    pub process: usize,
    pub at: Timestamp,
}

impl Truth {
    pub fn of(story: &Story) -> Self {
        let mut traces = vec![story.released.trace.clone()];
        traces.extend(story.stack.take_traces());
        let mut letters = letters_of_release(&story.released);
        story.stack.with_dlq(|queue| {
            let queued = queue.letters().map(|letter| (letter, None));
            let departed = queue.departures.iter().flatten().map(|(it, how)| (it, Some(*how)));
            for (letter, departure) in queued.chain(departed) {
                let dead = letters.entry(letter.message_id.clone()).or_default();
                (dead.letter, dead.departure) = (letter.clone(), departure);
            }
        });
        let has_rebuild = traces.iter().any(|trace| trace.role == Role::Rebuild);
        for trace in &traces {
            add_copies(&mut letters, trace, story, has_rebuild);
            for id in trace.received.iter().filter(|_| trace.role == Role::Sweep(Mode::Drain)) {
                letters.get_mut(id).unwrap().was_received_by_drain = true;
            }
        }
        add_handlings(&mut letters, &traces);
        add_copies_of_erased(&mut letters);
        for dead in letters.values_mut().filter(|dead| dead.may_be_erased()) {
            dead.may_be_lost_to_reindex |= has_rebuild;
        }
        Self { letters, traces, now: story.stack.cloud.now() }
    }
}

impl DeadLetter {
    pub fn may_be_erased(&self) -> bool {
        self.erased_since().is_some()
    }

    pub fn erased_since(&self) -> Option<Timestamp> {
        self.erasure.iter().map(|erasure| erasure.at).chain(self.copy_of_erased_since).min()
    }

    pub fn is_archived(&self) -> bool {
        self.copies.iter().any(|copy| copy.removed_at.is_none())
    }

    pub fn is_in_segment(&self, segment: &SegmentName) -> bool {
        self.copy_in(segment).is_some_and(|copy| copy.removed_at.is_none())
    }

    /// A migration or a rebuild cannot know the name of a segment that is lost.
    pub fn was_stored_in(&self, segment: &SegmentName) -> bool {
        self.copy_in(segment).is_some() || self.may_be_lost_to_reindex
    }

    fn copy_in(&self, segment: &SegmentName) -> Option<&ArchivedCopy> {
        self.copies.iter().find(|copy| copy.key.ends_with(&segment.to_string()))
    }

    /// The ids of the copies that the journal says were sent.
    pub fn recorded_sends(&self) -> impl Iterator<Item = &str> {
        self.handlings.iter().filter_map(|handling| handling.letter.sent_as.as_deref())
    }
}

/// Those that are still in the queue are then set right from the fake.
fn letters_of_release(released: &Released) -> BTreeMap<String, DeadLetter> {
    let letters = released.trace.segments.iter().flat_map(records_in).map(|record| {
        let letter = record.letter();
        let has_left = released.statuses[&letter.message_id] == Status::Left;
        let departure = Some(if has_left { Departure::Purged } else { Departure::Deleted });
        let id = letter.message_id.clone();
        (id, DeadLetter { letter, departure, is_from_release: true, ..DeadLetter::default() })
    });
    letters.collect()
}

pub fn records_in(segment: &SegmentPut) -> Vec<Record<'static>> {
    let mut text = String::new();
    GzDecoder::new(&segment.bytes[..]).read_to_string(&mut text).unwrap();
    text.lines()
        .map(|line| serde_json::from_str::<Record<'_>>(line).unwrap().into_owned())
        .collect()
}

fn add_copies(
    letters: &mut BTreeMap<String, DeadLetter>,
    trace: &Trace,
    story: &Story,
    has_rebuild: bool,
) {
    for (position, segment) in trace.segments.iter().chain(&trace.rewrites).enumerate() {
        // The letters of a segment that is written again were committed before, or never.
        let is_rewrite = position >= trace.segments.len();
        let is_of_this = |removal: &&Removal| {
            removal.key == segment.key && (!is_rewrite || removal.at >= segment.at)
        };
        let removal = story.removals.iter().find(is_of_this);
        let is_last = position + 1 == trace.segments.len();
        for record in records_in(segment) {
            let copy = record.letter();
            let dead = letters.get_mut(&copy.message_id).unwrap();
            dead.may_be_lost_to_reindex |= removal.is_some_and(|removal| {
                has_rebuild || (dead.is_from_release && removal.was_before_migration_ended)
            });
            dead.copies.push(ArchivedCopy {
                key: segment.key.clone(),
                is_exact: copy.body == dead.letter.body
                    && copy.message_attributes == dead.letter.message_attributes,
                written_at: segment.at,
                archived_at: record.archived_at,
                removed_at: removal.map(|removal| removal.at),
                may_be_uncommitted: is_rewrite || (is_last && trace.may_have_missed_a_commit()),
            });
        }
    }
}

fn add_handlings(letters: &mut BTreeMap<String, DeadLetter>, traces: &[Trace]) {
    let mut journal = Vec::new();
    for (process, trace) in traces.iter().enumerate() {
        journal.extend(trace.journal.iter().map(|entry| (entry, process)));
    }
    journal.sort_by_key(|(entry, _)| &entry.key);
    for (entry, process) in journal {
        for letter in entry.action.letters() {
            let handling = Handling { letter: letter.clone(), process, at: entry.at };
            letters.get_mut(&letter.message_id).unwrap().handlings.push(handling);
        }
        for letter in entry.action.erased() {
            let handling = Handling { letter: letter.clone(), process, at: entry.at };
            letters.get_mut(&letter.message_id).unwrap().erasure.get_or_insert(handling);
        }
    }
}

/// Only the first copy that was recorded is known as a letter's next attempt.
fn add_copies_of_erased(letters: &mut BTreeMap<String, DeadLetter>) {
    let copy_of = |dead: &DeadLetter| {
        let send = dead.handlings.iter().find(|handling| handling.letter.sent_as.is_some())?;
        Some((send.letter.sent_as.clone()?, send.at.max(dead.erasure.as_ref()?.at)))
    };
    for (id, since) in letters.values().filter_map(copy_of).collect::<Vec<_>>() {
        letters.entry(id).and_modify(|copy| copy.copy_of_erased_since = Some(since));
    }
}
