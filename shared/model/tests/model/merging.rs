//! Errors that turn out to be one pattern.

use dlo_model::{
    IncidentId, Letter, MINUTE, Mode, Moment,
    examples::{self, NOW, letter_with},
    ledger::{
        CloseReason, Filing, Ledger, LedgerWriter, Mute, News, TicketState,
        plan::ticket::{self, Decision, TicketStatus},
    },
    mask::Masker,
};

use crate::renderer;

const NAMES: [&str; 16] = [
    "ines", "tomas", "mei", "ravi", "olga", "kwame", "yuki", "lars", "nadia", "pablo", "zoltan",
    "imani", "piotr", "sunil", "greta", "omar",
];

fn refused(name: &str) -> Letter {
    letter_with("{}", &[("error", &format!("Invalid user {name} from the gateway"))])
}

/// One letter a sweep, a minute apart.
fn one_by_one(ledger: &mut Ledger, names: &[&str], first_minute: i32) -> Vec<IncidentId> {
    let sweep =
        |(name, minute)| examples::sweep(ledger, &[refused(name)], NOW.plus(MINUTE * minute))[0];
    names.iter().copied().zip(first_minute..).map(sweep).collect()
}

#[test]
fn names_that_come_together_open_one_incident() {
    let mut ledger = examples::ledger(&[]);
    let id = examples::sweep(&mut ledger, &NAMES.map(refused), NOW)[0];
    assert_eq!(ledger.counts.incidents.len(), 1);
    let title = renderer(&Masker::default()).incident_view(&ledger, id).unwrap().title();
    assert_eq!(title.as_str(), "orders: a message fails with Invalid user ‹…› from the gateway");
}

#[test]
fn the_oldest_id_survives_and_the_others_close_as_duplicates() {
    let mut ledger = examples::ledger(&[]);
    let ids = one_by_one(&mut ledger, &NAMES, 0);
    let (oldest, alias) = (ids[0], ids[1]);
    assert_ne!(oldest, alias);
    assert_eq!(ids.last(), Some(&oldest));
    assert!(ids.iter().all(|id| ledger.counts.surviving(*id) == oldest));
    assert_eq!(one_by_one(&mut ledger, &NAMES[1..2], 20), [oldest]);
    assert_eq!(ticket::waiting(&ledger, NOW), [oldest]);

    let (counts, state) = (&ledger.counts, TicketState::default());
    let decision =
        ticket::decide(&state, counts, &counts.incidents[&alias], TicketStatus::Open, false, NOW);
    let Decision::Update(update) = decision else { panic!("{decision:?}") };
    assert_eq!(
        (update.news, update.close),
        (vec![News::Merged { into: oldest }], Some(CloseReason::Declined))
    );
}

#[test]
fn a_mute_does_not_spread() {
    let mut ledger = examples::ledger(&[]);
    let muted = one_by_one(&mut ledger, &NAMES[..1], 0)[0];
    let mute = Mute { by: "oncall".into(), at: NOW, until: None, per_hour: 1 };
    ledger.counts.incidents.get_mut(&muted).unwrap().mute = Some(mute);
    let ids = one_by_one(&mut ledger, &NAMES[1..], 1);
    assert!(ids.iter().all(|id| ledger.counts.surviving(*id) == ids[0]));
    assert_eq!(ticket::waiting(&ledger, NOW), [ids[0]]);
    assert_eq!(one_by_one(&mut ledger, &NAMES[..1], 30), [muted]);
}

#[test]
fn an_incident_of_a_released_fingerprint_keeps_its_letters() {
    let ledger = examples::ledger(&[]);
    let mut writer = LedgerWriter::new(ledger.counts, ledger.details);
    let letter = refused("ines");
    let as_released = Filing::as_diagnosed(examples::diagnose(&letter));
    let released = writer.file(&letter, &as_released, examples::segment(), Mode::Keep, NOW);
    let mut ledger = Ledger::new(writer.counts, writer.details);
    let ids = examples::sweep(&mut ledger, &NAMES.map(refused), NOW);
    assert_eq!(ids[0], released);
    assert_eq!(ledger.counts.incidents[&released].merged_into, None);
}
