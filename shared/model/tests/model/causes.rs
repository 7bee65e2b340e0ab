//! Incidents whose cause comes from the consumer's log.

use std::collections::BTreeSet;

use dlo_model::{
    HOUR, IncidentId, Letter, MINUTE, Mode, Moment,
    causes::{Finding, Role, Tie},
    examples::{self, NOW, finding, letter},
    ledger::{
        Consumer, ConsumerFunction, Ledger, LedgerWriter, Mute, NoCause,
        plan::{self, chat::Change, chat::Notice, ticket::Step},
    },
    mask::{Disclosure, Masker},
};
use insta::assert_snapshot;
use serde_json::json;

use crate::{read, renderer};

const EXPIRED_KEY: &str = "AuthenticationError: the API key has expired";

fn order(name: &str) -> Letter {
    letter(&json!({"type": "OrderPlaced", "customer": {"name": name}}).to_string())
}

fn looked_up(found: &[(Letter, Finding)]) -> (Ledger, Vec<IncidentId>) {
    let mut ledger = examples::ledger(&[]);
    let ids = examples::sweep_with_log(&mut ledger, found, NOW);
    (ledger, ids)
}

fn title(ledger: &Ledger, id: IncidentId) -> String {
    renderer(&Masker::default()).incident_view(ledger, id).unwrap().title().to_string()
}

/// The title, and what comes before the next steps.
fn opening(ledger: &Ledger, id: IncidentId) -> String {
    let ticket = read(&renderer(&Masker::default()).incident_view(ledger, id).unwrap().ticket());
    ticket.split("### Next steps").next().unwrap().to_owned()
}

#[test]
fn three_causes_behind_one_shape_are_three_incidents() {
    let errors = ["KeyError: 'currency'", EXPIRED_KEY, "LookupError: no account for NAME"];
    let names = ["Ines Varga", "Tomas Okafor", "Mei Lindqvist", "Ravi"];
    let found = (0..36)
        .map(|n| (order(names[n % 4]), finding(&errors[n % 3].replace("NAME", names[n % 4]))));
    let (ledger, ids) = looked_up(&found.collect::<Vec<_>>());
    assert!(ids.iter().enumerate().all(|(n, id)| *id == ids[n % 3]));
    assert_eq!(
        [0, 1, 2].map(|n| title(&ledger, ids[n])),
        [
            "orders: OrderPlaced fails with KeyError 'currency'",
            "orders: OrderPlaced fails with AuthenticationError: the API key has expired",
            "orders: OrderPlaced fails with LookupError: no account for ‹customer.name›",
        ]
    );
    assert_eq!(
        plan::ticket::due(&ledger, NOW).iter().filter(|it| matches!(it, Step::Open(_))).count(),
        3
    );
}

#[test]
fn one_cause_is_one_incident_whatever_the_kind() {
    let found =
        [order("Ines"), letter(r#"{"type":"Refund"}"#)].map(|it| (it, finding(EXPIRED_KEY)));
    let (ledger, ids) = looked_up(&found);
    assert_eq!(ids[0], ids[1]);
    assert!(title(&ledger, ids[0]).starts_with("orders: a message fails with Auth"));
}

#[test]
fn nobody_is_told_of_awaited_letters_unless_lookups_stop_working() {
    let mut ledger = examples::ledger(&[]);
    ledger.counts.profile.reads_logs = true;
    let mut writer = LedgerWriter::new(ledger.counts, ledger.details);
    let letter = order("Ines");
    writer.file(&letter, &writer.diagnose(&letter), examples::segment(), Mode::Keep, NOW);
    writer.prepare_commit("0", NOW);
    let ledger = Ledger::new(writer.counts, writer.details);

    let told_after = |minutes| {
        let now = NOW.plus(MINUTE * minutes);
        (
            !plan::ticket::due(&ledger, now).is_empty(),
            !plan::chat::due(&ledger, false, now).is_empty(),
        )
    };
    assert_eq!([0, 14, 15].map(told_after), [(false, false), (false, false), (true, true)]);
}

#[test]
fn a_muted_shape_hides_no_cause_and_is_linked_from_it() {
    let mut ledger = examples::ledger(&[]);
    let of_shape = examples::sweep(&mut ledger, &vec![order("Load Test"); 40], NOW)[0];
    let muted = ledger.counts.incidents.get_mut(&of_shape).unwrap();
    muted.mute = Some(Mute { by: "oncall".into(), at: NOW, until: None, per_hour: 40 });
    let later = NOW.plus(HOUR);
    let id = examples::sweep_with_log(
        &mut ledger,
        &vec![(order("Ines"), finding(EXPIRED_KEY)); 200],
        later,
    )[0];

    assert_eq!(plan::ticket::due(&ledger, later)[0], Step::Open(id));
    assert_eq!(plan::chat::due(&ledger, false, later), [Notice::About(id, Change::New)]);
    let unchanged = &ledger.counts.incidents[&of_shape];
    assert_eq!((unchanged.arrived(), unchanged.last_archived_at), (40, NOW));
    let ticket = read(&renderer(&Masker::default()).incident_view(&ledger, id).unwrap().ticket());
    assert!(
        ticket.contains(&format!("`orders: OrderPlaced keeps failing` (incident {of_shape})")),
        "{ticket}"
    );
}

#[test]
fn an_inference_is_called_one_and_quotes_only_what_three_failures_share() {
    let by_time = |(minute, someone): (i32, &str)| {
        let error = finding(&format!("LookupError: no account for '{someone}' in the store"));
        (order("Ines"), Finding { tie: Tie::Time, logged_at: NOW.plus(MINUTE * minute), ..error })
    };
    let found = [(0, "Tomas"), (1, "Mei"), (2, "Ravi")].map(by_time);
    let titles = [2, 3].map(|failures| {
        let (ledger, ids) = looked_up(&found[..failures]);
        title(&ledger, ids[0])
    });
    assert_eq!(
        titles,
        [
            "orders: OrderPlaced probably fails with LookupError",
            "orders: OrderPlaced probably fails with LookupError: no account for ‹…› in the store"
        ]
    );
}

#[test]
fn each_kind_of_evidence_reads_as_what_it_is() {
    let found = |role, tie| (order("Ines"), Finding { role, tie, ..finding(EXPIRED_KEY) });
    let cases = [
        vec![found(Role::Own, Tie::Id); 2],
        vec![found(Role::Own, Tie::Id), found(Role::Own, Tie::Time)],
        vec![found(Role::Own, Tie::Time); 2],
        vec![found(Role::InBatch, Tie::Id); 2],
        vec![found(Role::Bystander, Tie::Id); 5],
    ];
    let openings = cases.map(|found| {
        let (ledger, ids) = looked_up(&found);
        opening(&ledger, ids[0])
    });
    assert_snapshot!(openings.join("---\n"));
}

#[test]
fn a_ticket_with_no_cause_says_why_and_what_to_do() {
    let reasons = [
        NoCause::NoLogGroup,
        NoCause::NoErrors,
        NoCause::NoMatch { error_types: vec!["TimeoutError".into(), "KeyError".into()] },
        NoCause::Unfinished,
        NoCause::Denied,
        NoCause::Throttled,
        NoCause::Missing,
        NoCause::InfrequentAccess,
        NoCause::Failed("ServiceUnavailableException".into()),
    ];
    let openings = reasons.map(|why| {
        let mut ledger = examples::ledger(&[]);
        let id = examples::sweep(&mut ledger, &[order("Ines")], NOW)[0];
        let description = ledger.details.descriptions.get_mut(&id).unwrap();
        let log_group = (why != NoCause::NoLogGroup).then(|| "/ecs/orders".to_owned());
        description.consumer = Some(Consumer { function: None, log_group });
        description.no_cause = Some(why);
        opening(&ledger, id)
    });
    assert!(openings.iter().all(|text| !text.contains("already have been processed")));
    assert_snapshot!(openings.join("---\n"));
}

#[test]
fn a_ticket_says_whether_the_consumer_had_just_been_deployed() {
    let (mut ledger, ids) = looked_up(&[(order("Ines"), finding(EXPIRED_KEY))]);
    let lines = [4, 3 * 24 * 60, -10].map(|minutes_before| {
        let function = ConsumerFunction {
            name: "charge".into(),
            log_group: "/aws/lambda/charge".into(),
            deployed_at: Some(NOW.plus(-HOUR - MINUTE * minutes_before)),
            reports_item_failures: false,
        };
        let description = ledger.details.descriptions.get_mut(&ids[0]).unwrap();
        description.consumer.as_mut().unwrap().function = Some(function);
        opening(&ledger, ids[0]).lines().find(|line| line.contains("It began")).unwrap().to_owned()
    });
    assert_eq!(
        lines,
        [
            "- It began at 2026-03-01 08:30 UTC, **4 minutes after a deployment** of `charge`.",
            "- It began at 2026-03-01 08:30 UTC, when `charge` had not been deployed for 3 days.",
            "- It began at 2026-03-01 08:30 UTC, before the last deployment of `charge`.",
        ]
    );
}

#[test]
fn an_owner_can_split_by_tenant_within_the_cap() {
    let of_tenant = |n: usize| {
        letter(&json!({"type": "Paid", "tenant": {"id": format!("shop{n}")}}).to_string())
    };
    let mut ledger = examples::ledger(&[]);
    ledger.counts.profile.split_at = vec!["$.tenant.id".parse().unwrap()];
    let found: Vec<_> = (0..6).map(|n| (of_tenant(n % 2), finding(EXPIRED_KEY))).collect();
    let ids = examples::sweep_with_log(&mut ledger, &found, NOW);
    assert_eq!(BTreeSet::from_iter(&ids).len(), 2);

    let titles = |disclosure| {
        let masker = Masker { disclosure, ..Masker::default() };
        [0, 1]
            .map(|n| renderer(&masker).incident_view(&ledger, ids[n]).unwrap().title().to_string())
    };
    let [first, second] = titles(Disclosure::Shape);
    assert!(
        first != second
            && first.contains(", for one tenant.id")
            && !(first + &second).contains("shop")
    );
    assert!(titles(Disclosure::Masked)[1].ends_with(", where tenant.id is shop1"));

    examples::sweep(&mut ledger, &(0..500).map(of_tenant).collect::<Vec<_>>(), NOW);
    assert_eq!(ledger.counts.incidents.values().filter(|it| it.open() > 0).count(), 100);
}
