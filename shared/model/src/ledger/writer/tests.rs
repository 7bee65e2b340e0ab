use std::{collections::HashMap, ops::Range};

use jiff::Timestamp;

use super::{LedgerWriter, working_set::RECENT_WINDOW};
use crate::{
    DAY, Letter, LetterKey, Mode, Moment,
    examples::{self, NOW},
    ledger::{
        Action, ActionKind, Approval, Archived, CauseSource, Choice, Details, Evidence, Filing,
        HandledLetter, Incident, IndexEntry, JobId, Pages, Place, Reach, Status, Titles,
    },
};

const ORDER: &str = r#"{"type":"OrderPlaced"}"#;

/// A ledger that is stored and read back between steps, as it is between sweeps.
struct Saved {
    writer: LedgerWriter,
    now: Timestamp,
    commits: usize,
    pages: HashMap<String, Vec<IndexEntry>>,
    titles: Titles,
    catalog: Pages,
    evidence: HashMap<crate::IncidentId, Evidence>,
    counts_json: String,
}

impl Saved {
    fn new() -> Self {
        Self {
            writer: LedgerWriter::new(examples::empty_counts(), Details::default()),
            now: NOW,
            commits: 0,
            pages: HashMap::new(),
            titles: Titles::default(),
            catalog: Pages::new(),
            evidence: HashMap::new(),
            counts_json: String::new(),
        }
    }

    /// Returns how many of the letters were new.
    fn receive(&mut self, ids: Range<usize>, mode: Mode) -> usize {
        self.receive_all(ids.map(|id| letter(id, ORDER)), mode)
    }

    fn receive_all(&mut self, letters: impl Iterator<Item = Letter>, mode: Mode) -> usize {
        let mut new = 0;
        for letter in letters {
            let key = LetterKey::of(&letter.message_id);
            if self.writer.known(key).is_some() {
                self.writer.note_in_queue(key, mode);
            } else {
                let diagnosis = self.writer.diagnose(&letter);
                self.writer.file(&letter, &diagnosis, examples::segment(), mode, self.now);
                new += 1;
            }
        }
        self.reload();
        new
    }

    fn reload(&mut self) {
        self.commits += 1;
        let commit = self.writer.prepare_commit(&format!("{:06}", self.commits), self.now);
        self.pages.extend(commit.pages);
        self.evidence.extend(commit.evidence.into_iter().flat_map(|(_, it)| it.incidents));
        if let Some((_, titles)) = commit.titles {
            self.titles = titles;
        }
        if let Some((_, catalog)) = commit.catalog {
            self.catalog = catalog.pages;
        }
        let titles = commit.counts.titles.as_ref().map(|_| self.titles.clone());
        self.counts_json = serde_json::to_string(&commit.counts).unwrap();
        let counts = serde_json::from_str(&self.counts_json).unwrap();
        self.writer = LedgerWriter::open(counts, titles.unwrap_or_default(), self.catalog.clone());
        self.writer.details.evidence.extend(self.evidence.clone());
        self.load(self.writer.pages_for_receiving(self.now));
    }

    fn load(&mut self, pages: Vec<(u64, String)>) {
        for (number, name) in pages {
            self.writer.load_page(number, self.pages[&name].clone());
        }
    }

    /// The end of a pass that found the queue empty, so many days after the first.
    fn after_days(&mut self, days: i32) {
        self.now = NOW.plus(DAY * days);
        self.writer.note_gone(|_, _| true, self.now);
        self.load(self.writer.pages_to_load(|_, _| true));
        for number in self.writer.pages_to_age(self.now) {
            self.writer.age_page(number, self.now);
        }
        self.writer.finish_incidents(self.now);
        self.reload();
    }

    fn redrive(&mut self, id: usize, sent_as: usize) {
        let entry = self.writer.entry(key(id)).unwrap();
        let handled = HandledLetter {
            message_id: entry.message_id.clone(),
            segment: Some(entry.segment.clone()),
            incident: entry.incident_id,
            sent_at: entry.sent_at,
            redriven_to: Some("orders".parse().unwrap()),
            sent_as: Some(sent_as.to_string()),
        };
        self.act(ActionKind::Letters(vec![handled]));
    }

    fn act(&mut self, kind: ActionKind) {
        let action = Action { v: Action::VERSION, by: "ana".into(), at: self.now, job: None, kind };
        self.writer.apply(self.writer.counts.actions + 1, &action);
        self.reload();
    }

    fn largest(&self) -> &Incident {
        self.writer.counts.largest_first()[0].1
    }

    /// Letters, kept, drained and left.
    fn totals(&self) -> [u64; 4] {
        let incident = self.largest();
        [incident.letters, incident.kept, incident.drained, incident.left]
    }

    fn status(&self, id: usize) -> Status {
        self.writer.entry(key(id)).unwrap().status
    }
}

fn letter(id: usize, body: &str) -> Letter {
    Letter { message_id: id.to_string(), ..examples::letter(body) }
}

/// A letter of a kind that no other number has. Digits would be taken for an id.
fn of_own_kind(id: usize) -> Letter {
    let name: String =
        id.to_string().bytes().map(|digit| char::from(digit - b'0' + b'g')).collect();
    letter(id, &format!(r#"{{"type":"Kind{name}"}}"#))
}

fn key(id: usize) -> LetterKey {
    LetterKey::of(&id.to_string())
}

#[test]
fn a_kept_letter_is_counted_once() {
    let mut saved = Saved::new();
    assert_eq!(saved.receive(0..5, Mode::Keep), 5);
    assert_eq!(saved.receive(0..7, Mode::Keep), 2);
    assert_eq!(saved.totals(), [7, 7, 0, 0]);
}

#[test]
fn a_letter_wrongly_taken_for_gone_reopens_without_being_counted_again() {
    let mut saved = Saved::new();
    saved.receive(0..5, Mode::Keep);
    assert_eq!(saved.writer.note_gone(|gone, _| gone != key(0), NOW), 4);
    saved.reload();
    assert_eq!(saved.totals(), [5, 1, 0, 4]);
    assert_eq!(saved.receive(0..2, Mode::Keep), 0);
    assert_eq!(saved.totals(), [5, 2, 0, 3]);
    assert_eq!([1, 2].map(|id| saved.status(id)), [Status::Open, Status::Left]);
}

#[test]
fn switching_to_drain_moves_kept_letters_without_recounting() {
    let mut saved = Saved::new();
    saved.receive(0..5, Mode::Keep);
    assert_eq!(saved.receive(0..5, Mode::Drain), 0);
    assert_eq!(saved.receive(0..5, Mode::Drain), 0);
    assert_eq!(saved.totals(), [5, 0, 5, 0]);
}

#[test]
fn a_sweep_loads_unconfirmed_deletes_and_the_recent_window_and_no_more() {
    let mut saved = Saved::new();
    let batch = RECENT_WINDOW / 2;
    for start in (0..5).map(|number| number * batch) {
        saved.receive(start..start + batch, Mode::Drain);
        for id in start.max(1)..start + batch {
            saved.writer.confirm_deleted(key(id));
        }
    }
    saved.reload();
    assert_eq!(saved.writer.entry(key(0)).unwrap().place, Place::Deleting);
    assert!(saved.writer.entry(key(3 * batch)).is_some(), "recent");
    assert!(saved.writer.entry(key(batch)).is_none(), "long gone");
    assert_eq!(saved.totals(), [50_000, 0, 50_000, 0]);

    // These write older pages again, and take nothing from the queue.
    saved.load(saved.writer.pages_to_load(|_, _| true));
    saved.redrive(batch, 60_000);
    saved.load(saved.writer.pages_to_load(|_, _| true));
    saved.redrive(2 * batch, 60_001);
    saved.reload();
    assert!(saved.writer.entry(key(3 * batch)).is_some(), "still recent");
}

#[test]
fn a_trickle_of_letters_leaves_few_pages() {
    let mut saved = Saved::new();
    for start in (0..1_500).step_by(10) {
        saved.receive(start..start + 10, Mode::Keep);
        assert!(saved.writer.pages().len() <= 3, "{} pages", saved.writer.pages().len());
    }
    assert_eq!(saved.writer.pages().values().map(|page| page.entries).sum::<usize>(), 1_500);
}

#[test]
fn drained_letters_age_after_14_days_and_their_incident_leaves_30_days_later() {
    let mut saved = Saved::new();
    saved.receive(0..3, Mode::Drain);
    saved.after_days(13);
    assert_eq!(saved.largest().ages_at(), Some(NOW.plus(DAY * 14 - crate::HOUR)));
    saved.after_days(14);
    assert_eq!(
        (saved.largest().open(), saved.largest().aged, saved.status(0)),
        (0, 3, Status::Aged)
    );
    saved.after_days(43);
    assert!(saved.writer.counts.has_incidents());
    saved.after_days(44);
    assert!(!saved.writer.counts.has_incidents());
}

#[test]
fn a_mute_with_no_end_keeps_its_incident() {
    let mut saved = Saved::new();
    saved.receive(0..1, Mode::Keep);
    let incident = saved.writer.counts.largest_first()[0].0;
    saved.act(ActionKind::Mute { incident, until: None, per_hour: 1 });
    saved.after_days(1);
    saved.after_days(400);
    saved.receive(1..2, Mode::Keep);
    assert!(saved.largest().mute_at(saved.now).is_some());
}

#[test]
fn a_letter_that_comes_back_is_one_letter_under_its_newest_cause() {
    let mut saved = Saved::new();
    saved.receive(0..3, Mode::Keep);
    saved.redrive(0, 10);
    saved.redrive(1, 11);
    let again = [letter(10, ORDER), letter(11, r#"{"type":"OrderPlaced","error":"no stock"}"#)];
    saved.receive_all(again.into_iter(), Mode::Keep);

    assert_eq!([0, 10].map(|id| saved.status(id)), [Status::Returned, Status::Open]);
    assert_eq!(saved.writer.entry(key(10)).unwrap().previous_attempt.as_deref(), Some("0"));
    let counts: Vec<_> = (saved.writer.counts.largest_first().iter())
        .map(|(_, it)| (it.letters, it.redriven, it.returned))
        .collect();
    assert_eq!(counts, [(2, 0, 2), (1, 0, 0)]);
}

#[test]
fn of_two_copies_of_a_letter_the_one_recorded_first_is_its_next_attempt() {
    let mut saved = Saved::new();
    saved.receive(0..1, Mode::Drain);
    saved.redrive(0, 1);
    // A run that stalled had sent it too, and records that after its own copy has come back.
    saved.receive(2..3, Mode::Drain);
    saved.redrive(0, 2);
    assert_eq!(saved.status(0), Status::Redriven);

    saved.receive(1..2, Mode::Drain);
    let previous = |id| saved.writer.entry(key(id)).unwrap().previous_attempt.as_deref();
    assert_eq!((saved.status(0), previous(1), previous(2)), (Status::Returned, Some("0"), None));
}

#[test]
fn a_moved_letter_is_counted_in_its_new_incident_alone() {
    let mut saved = Saved::new();
    let (order, skipped) = (letter(0, ORDER), Filing::undiagnosed(&examples::queue()));
    let first = saved.writer.file(&order, &skipped, examples::segment(), Mode::Keep, NOW);
    saved.reload();
    let filing = saved.writer.diagnose(&order);
    saved.writer.refile(&Archived { letter: order, archived_at: NOW, filing }, NOW);
    saved.reload();

    let entry = saved.writer.entry(key(0)).unwrap();
    let emptied = &saved.writer.counts.incidents[&first];
    assert_ne!(entry.incident_id, first);
    assert_eq!((entry.cause, saved.totals()), (CauseSource::Unknown, [1, 1, 0, 0]));
    assert_eq!((emptied.letters, emptied.moved, emptied.oldest_kept_sent_at), (0, 1, None));
}

#[test]
fn a_large_cause_gets_its_own_incident_however_many_small_ones_there_are() {
    let mut saved = Saved::new();
    saved.receive_all((0..1_000).map(of_own_kind), Mode::Keep);
    assert_eq!(saved.writer.counts.incidents.len(), 100);
    let mixed =
        (1_000..1_300).map(|id| if id % 3 == 0 { letter(id, ORDER) } else { of_own_kind(id) });
    saved.receive_all(mixed, Mode::Keep);

    let promoted: Vec<_> =
        saved.writer.counts.incidents.values().filter(|it| it.is_promoted).collect();
    assert_eq!((promoted.len(), saved.writer.counts.incidents.len()), (1, 101));
    assert!(promoted[0].letters > 70 && saved.writer.counts.refile_at.is_some());
}

#[test]
fn only_a_drill_that_was_announced_is_one() {
    let mut saved = Saved::new();
    let drill = |id| letter(id, &format!(r#"{{"type":"dlo.drill","drill_id":{id}}}"#));
    let announced = examples::diagnose(&drill(0)).fingerprint;
    saved.writer.counts.drills.insert(crate::IncidentId::new(&examples::queue(), &announced), NOW);
    saved.receive_all((0..300).map(drill), Mode::Keep);
    let counts: Vec<_> = saved
        .writer
        .counts
        .largest_first()
        .iter()
        .map(|(_, it)| (it.letters, it.is_drill()))
        .collect();
    assert_eq!(counts, [(299, false), (1, true)]);
}

#[test]
fn the_counts_hold_no_text_of_a_letter_and_few_finished_incidents() {
    let mut saved = Saved::new();
    let telling = letter(0, r#"{"type":"Quillwort","quillwort":"quillwort","error":"quillwort"}"#);
    saved.receive_all([telling].into_iter().chain((1..90).map(of_own_kind)), Mode::Keep);
    assert!(!saved.counts_json.to_lowercase().contains("quillwort"));
    saved.after_days(1);
    assert!(saved.counts_json.len() < 2_000, "{} bytes", saved.counts_json.len());
    assert_eq!(saved.writer.counts.incidents.len(), 90);
}

#[test]
fn a_return_is_not_looked_for_on_pages_from_before_its_job() {
    let mut saved = Saved::new();
    saved.receive(0..3_000, Mode::Drain);
    let job = Some(JobId::from(1));
    let approval = Approval {
        choice: Choice::default(),
        pace: None,
        planned_at: NOW,
        destinations: Vec::new(),
        retry_cycle: None,
        letters: Vec::new(),
        reach: Reach::default(),
    };
    let action = |job, kind| Action { v: Action::VERSION, by: "ana".into(), at: NOW, job, kind };
    saved.writer.apply(1, &action(job, ActionKind::Approve(Box::new(approval))));
    saved.writer.counts.jobs.values_mut().for_each(|job| job.first_revision = 2);
    let original = HandledLetter::of(saved.writer.entry(key(0)).unwrap());
    let sent =
        ActionKind::Letters(vec![HandledLetter { sent_as: Some("3000".into()), ..original }]);
    saved.receive(3_000..3_001, Mode::Drain);

    let unloaded = LedgerWriter::open(
        saved.writer.counts.clone(),
        Titles::default(),
        saved.writer.pages().clone(),
    );
    let pages_for = |job| {
        let pages = unloaded.pages_with_possible_returns(&action(job, sent.clone()));
        pages.into_iter().map(|(number, _)| number).collect::<Vec<_>>()
    };
    assert_eq!(pages_for(job), [1]);
    assert_eq!(pages_for(None), [0, 1]);
}
