//! What a ticket says sets its letters apart.

use std::collections::BTreeSet;

use dlo_model::{
    examples::{self, NOW, finding, letter, letter_with},
    ledger::Ledger,
    mask::{Disclosure, Masker},
};
use serde_json::{Value, json};

use crate::{read, renderer};

fn swept(bodies: impl Iterator<Item = Value>) -> Ledger {
    let mut ledger = examples::ledger(&[]);
    let letters: Vec<_> = bodies.map(|body| letter(&body.to_string())).collect();
    examples::sweep(&mut ledger, &letters, NOW);
    ledger
}

/// Largest first.
fn tickets(ledger: &Ledger, disclosure: Disclosure) -> Vec<String> {
    let masker = Masker { disclosure, ..Masker::default() };
    let ticket = |(id, _)| read(&renderer(&masker).incident_view(ledger, id).unwrap().ticket());
    ledger.counts.largest_first().into_iter().map(ticket).collect()
}

#[test]
fn a_field_that_some_lack_and_a_value_that_most_share() {
    let ledger = swept((0..270).map(|n| {
        let tenant = if n % 10 == 0 { format!("other-{n}") } else { "northwind".to_owned() };
        let mut order =
            json!({"type": "Paid", "n": n, "tenantId": tenant, "email": "a@example.org"});
        if n % 9 >= 2 {
            order["currency"] = ["EUR", "USD", "CHF"][n % 3].into();
        }
        order
    }));
    let [by_default, masked] =
        [Disclosure::Shape, Disclosure::Masked].map(|it| tickets(&ledger, it).concat());
    assert!(by_default.contains("`currency` is missing in 60 of 270."), "{by_default}");
    assert!(by_default.contains("`tenantId` has one value in 243 of 270."), "{by_default}");
    assert!(!by_default.contains("northwind"));
    assert!(masked.contains("`tenantId` is `northwind` in 243 of 270."), "{masked}");
    assert!(masked.contains("`email` has one value in all 270."), "{masked}");
}

#[test]
fn a_changed_type_is_said_and_tells_titles_apart() {
    let total = |n: u32| if n < 30 { json!(n) } else { json!(format!("{n}.00")) };
    let tickets = tickets(
        &swept((0..50).map(|n| json!({"type": "Paid", "total": total(n)}))),
        Disclosure::Shape,
    );
    assert!(tickets[0].starts_with("# orders: Paid keeps failing, and total is a number\n"));
    assert!(tickets[1].starts_with("# orders: Paid keeps failing, and total is a string\n"));
    assert!(
        tickets[1].contains("`total` is a string in all 20, and a number in a related incident.")
    );
}

#[test]
fn causes_from_the_log_are_compared_with_each_other() {
    let found = (0..30).map(|n| {
        let (body, error) = match n % 3 {
            0 => (json!({"id": n, "shop": "eu", "region": "north"}), "KeyError: 'currency'"),
            _ => (
                json!({"id": n, "shop": "eu", "region": n.to_string(), "currency": n}),
                "OSError: disk full",
            ),
        };
        (letter(&body.to_string()), finding(error))
    });
    let mut ledger = examples::ledger(&[]);
    examples::sweep_with_log(&mut ledger, &found.collect::<Vec<_>>(), NOW);
    let ticket = &tickets(&ledger, Disclosure::Shape)[1];
    assert!(
        ticket.contains("`currency` is missing in all 10, unlike in a related incident."),
        "{ticket}"
    );
    assert!(
        ticket.contains("`region` has one value") && !ticket.contains("`shop` has one"),
        "{ticket}"
    );
}

#[test]
fn unrelated_payloads_do_not_lack_each_others_fields() {
    let ledger = swept(
        (0..24).map(|n| if n < 12 { json!({"parcels": [n]}) } else { json!({"depot": {"n": n}}) }),
    );
    let tickets = tickets(&ledger, Disclosure::Shape);
    assert_eq!(tickets.len(), 2);
    assert!(
        tickets.iter().all(|it| !it.contains("has no") && !it.contains("is missing")),
        "{tickets:?}"
    );
}

#[test]
fn no_two_open_incidents_share_a_title() {
    let long = "the upstream service said that it could not do what was asked of it ".repeat(2);
    let letters = [
        letter_with("{}", &[("error", &format!("{long} with HTTP 502"))]),
        letter_with("{}", &[("error", &format!("{long} with HTTP 503"))]),
        letter(r#"{"type":"com.shop.OrderPaid"}"#),
        letter(r#"{"type":"com.bank.OrderPaid"}"#),
        letter(r#"{"type":"Sent","a":1,"b":1,"c":1}"#),
        letter(r#"{"type":"Sent","x":1,"y":1,"z":1}"#),
    ];
    let mut ledger = examples::ledger(&[]);
    let ids = examples::sweep(&mut ledger, &letters, NOW);
    let masker = Masker::default();
    let title = |ledger: &Ledger, id| renderer(&masker).incident_view(ledger, id).unwrap().title();
    let all = renderer(&masker).titles(&ledger);
    assert_eq!(all.values().map(ToString::to_string).collect::<BTreeSet<_>>().len(), 6);

    // A function reads the evidence of only the incidents that it writes about.
    for id in ids {
        let mut partly_read = ledger.clone();
        partly_read.details.evidence.retain(|read, _| *read == id);
        assert_eq!(title(&partly_read, id), all[&id]);
    }
}
