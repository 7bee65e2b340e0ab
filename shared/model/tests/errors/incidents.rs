//! Grouping errors in the steps that a ledger takes.

use dlo_model::causes::{Pattern, learn};

struct Incident {
    pattern: Pattern,
    signatures: Vec<String>,
    errors: Vec<usize>,
}

/// The number of the incident that each error ends in.
pub fn group(errors: &[String], batch_size: usize) -> Vec<usize> {
    let mut incidents: Vec<Incident> = Vec::new();
    let numbered: Vec<_> = errors.iter().enumerate().collect();
    for batch in numbered.chunks(batch_size) {
        for &(index, error) in batch {
            file(&mut incidents, index, Pattern::of(error));
        }
        merge(&mut incidents);
    }
    let mut numbers = vec![0; errors.len()];
    for (number, incident) in incidents.iter().enumerate() {
        incident.errors.iter().for_each(|&error| numbers[error] = number);
    }
    numbers
}

fn file(incidents: &mut Vec<Incident>, error: usize, pattern: Pattern) {
    let signature = pattern.signature();
    let exact = incidents.iter().position(|incident| incident.signatures.contains(&signature));
    let covering = || incidents.iter().position(|incident| incident.pattern.covers(&pattern));
    match exact.or_else(covering) {
        Some(index) => incidents[index].errors.push(error),
        None => {
            incidents.push(Incident { pattern, signatures: vec![signature], errors: vec![error] })
        }
    }
}

fn merge(incidents: &mut Vec<Incident>) {
    let patterns: Vec<_> = incidents.iter().map(|incident| &incident.pattern).collect();
    for learned in learn(&patterns) {
        let mut merged =
            Incident { pattern: learned.pattern, signatures: Vec::new(), errors: Vec::new() };
        for member in learned.members {
            merged.signatures.append(&mut incidents[member].signatures);
            merged.errors.append(&mut incidents[member].errors);
        }
        incidents.push(merged);
    }
    incidents.retain(|incident| !incident.errors.is_empty());
}
