use std::collections::{BTreeMap, BTreeSet};

use dlo_model::{
    Letter,
    examples::{self, NOW, diagnose, letter},
    ledger::IncidentBasis,
};
use serde_json::{Value, json};

use crate::corpus;

/// How many incidents come of these sweeps.
fn incidents(sweeps: &[Vec<Value>]) -> usize {
    let mut ledger = examples::ledger(&[]);
    for bodies in sweeps {
        let letters: Vec<_> = bodies.iter().map(|it| letter(&it.to_string())).collect();
        examples::sweep(&mut ledger, &letters, NOW);
    }
    ledger.counts.incidents.len()
}

#[test]
fn the_corpus_merges_no_two_causes_and_splits_few() {
    let (causes, letters) = corpus::generate(1, 12_000);
    let mut ledger = examples::ledger(&[]);
    let placed = letters.chunks(500).flat_map(|batch| examples::sweep(&mut ledger, batch, NOW));
    let mut causes_of = BTreeMap::<_, BTreeSet<_>>::new();
    for (incident, cause) in placed.zip(&causes) {
        causes_of.entry(incident).or_default().insert(*cause);
    }
    let distinct = causes.iter().collect::<BTreeSet<_>>().len();
    println!("{} letters, {distinct} causes, {} incidents", letters.len(), causes_of.len());
    assert!(causes_of.values().all(|causes| causes.len() == 1), "merged: {causes_of:?}");
    assert!(distinct >= 20 && causes_of.len() * 4 <= distinct * 5, "split: {causes_of:?}");
}

#[test]
fn optional_fields_do_not_split_even_one_letter_at_a_time() {
    let mut random = fastrand::Rng::with_seed(3);
    let sweeps: Vec<_> = (0..300).map(|_| vec![examples::order(&mut random)]).collect();
    assert_eq!(incidents(&sweeps), 1);
}

#[test]
fn key_order_array_lengths_and_maps_of_ids_give_one_fingerprint() {
    let bodies = [r#"{"a":[1,2],"by":{"u-1041":1,"u-77":2},"z":1}"#, r#"{"z":2,"by":{},"a":[]}"#];
    assert_eq!(diagnose(&letter(bodies[0])).fingerprint, diagnose(&letter(bodies[1])).fingerprint);
}

#[test]
fn a_field_that_was_always_there_and_goes_missing_is_a_new_incident() {
    let whole = json!({"id": 1, "total": 2, "currency": "EUR"});
    let lacking = json!({"id": 1, "total": 2});
    assert_eq!(incidents(&[vec![whole.clone(); 30], vec![lacking.clone()]]), 2);
    assert_eq!(incidents(&[vec![whole; 3], vec![lacking]]), 1, "three letters establish nothing");
}

#[test]
fn the_source_queue_splits() {
    let mut other: Letter = letter("{}");
    other.system_attributes.insert("DeadLetterQueueSourceArn".into(), "arn:aws:sqs:r:1:b".into());
    assert_ne!(diagnose(&other).fingerprint, diagnose(&letter("{}")).fingerprint);
}

#[test]
fn past_a_hundred_incidents_the_rest_gather_in_one() {
    let mut random = fastrand::Rng::with_seed(5);
    let kind = |_| {
        letter(
            &json!({"type": (0..6).map(|_| random.char('g'..='z')).collect::<String>()})
                .to_string(),
        )
    };
    let mut ledger = examples::ledger(&[]);
    examples::sweep(&mut ledger, &(0..500).map(kind).collect::<Vec<_>>(), NOW);
    let (_, largest) = ledger.counts.largest_first()[0];
    assert_eq!(
        (ledger.counts.incidents.len(), largest.letters, &largest.basis),
        (100, 401, &IncidentBasis::Overflow)
    );
}

#[test]
fn a_fingerprint_changes_only_with_its_version() {
    let letter = examples::letter_with(r#"{"type":"Paid"}"#, &[("error", "KeyError: 'sku'")]);
    insta::assert_snapshot!(format!(
        "{} {}",
        diagnose(&letter).fingerprint.as_str(),
        diagnose(&examples::letter("{\"a\":1}")).fingerprint.as_str()
    ));
}
