//! Grouping what real libraries raised, beside Drain3. `--nocapture` prints the figures.
//!
//! `tests/errors/make_corpus.py` says how the corpus is made.

use std::collections::{BTreeMap, BTreeSet};

use dlo_model::{causes::Values, examples};
use serde::Deserialize;
use serde_json::Value;

use crate::incidents::group;

const CORPUS: &str = include_str!("../../../../tests/errors/corpus.jsonl");
const DRAIN3: &str = include_str!("../../../../tests/errors/drain3.json");

#[derive(Deserialize)]
struct Line {
    cause: String,
    body: Value,
    error: String,
}

impl Line {
    fn replaced(&self) -> String {
        Values::of(&examples::letter(&self.body.to_string())).replace_in(&self.error)
    }
}

fn corpus() -> Vec<Line> {
    CORPUS.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[derive(Debug)]
struct Score<'c> {
    causes: usize,
    /// Summed over the causes, so an incident counts for each cause that it holds.
    incidents: usize,
    /// The causes with more than one incident.
    split: BTreeSet<&'c str>,
    /// The causes that share an incident with another.
    merged: BTreeSet<&'c str>,
}

impl<'c> Score<'c> {
    fn of(lines: &'c [Line], numbers: &[usize]) -> Self {
        assert_eq!(lines.len(), numbers.len());
        let mut by_cause: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        let mut by_incident: BTreeMap<usize, BTreeSet<&str>> = BTreeMap::new();
        for (line, &number) in lines.iter().zip(numbers) {
            by_cause.entry(&line.cause).or_default().insert(number);
            by_incident.entry(number).or_default().insert(&line.cause);
        }
        let split = by_cause.iter().filter(|(_, incidents)| incidents.len() > 1);
        Self {
            causes: by_cause.len(),
            incidents: by_cause.values().map(BTreeSet::len).sum(),
            split: split.map(|(cause, _)| *cause).collect(),
            merged: by_incident.into_values().filter(|causes| causes.len() > 1).flatten().collect(),
        }
    }

    /// The causes that have one incident, and have it to themselves.
    fn exact(&self) -> usize {
        self.causes - self.split.union(&self.merged).count()
    }

    #[expect(clippy::print_stdout, reason = "the documented figures come from here")]
    fn print(&self, name: &str) {
        let (exact, split, merged) = (self.exact(), self.split.len(), self.merged.len());
        let Self { causes, incidents, .. } = self;
        println!(
            "{name}: {exact} of {causes} exact, {split} split, {merged} merged, {incidents} incidents"
        );
    }
}

#[test]
fn real_causes_get_one_incident_each_and_fewer_merge_than_with_drain3() {
    let lines = corpus();
    let errors: Vec<_> = lines.iter().map(Line::replaced).collect();
    let drain3: BTreeMap<String, Vec<usize>> = serde_json::from_str(DRAIN3).unwrap();
    let theirs = ["default", "masked"].map(|settings| {
        let score = Score::of(&lines, &drain3[settings]);
        score.print(&format!("Drain3, {settings}"));
        score
    });
    for batch_size in [10, 100, lines.len()] {
        let ours = Score::of(&lines, &group(&errors, batch_size));
        ours.print(&format!("batches of {batch_size}"));
        assert!(ours.causes >= 60);
        assert!(ours.exact() * 100 >= ours.causes * 90, "{ours:?}");
        assert!(ours.incidents * 10 <= ours.causes * 11, "{ours:?}");
        assert!(theirs.iter().all(|score| ours.merged.len() < score.merged.len()), "{ours:?}");
    }
}

#[test]
fn no_real_error_keeps_its_customer_or_its_order_id() {
    for line in corpus() {
        let error = line.replaced();
        let words: Vec<_> = error.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for pointer in ["/customer/name", "/id"] {
            let value = line.body.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
            for word in value.split(' ').filter(|word| !word.is_empty()) {
                assert!(!words.contains(&word), "{word} is in {error}");
            }
        }
    }
}
