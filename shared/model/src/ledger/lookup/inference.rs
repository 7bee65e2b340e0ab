//! What a sample of a flood says of the rest.
//!
//! A sample speaks only for letters of its own source, kind and split. Either its causes agree, or
//! fields tell them apart, or it says nothing.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    IncidentId,
    diagnosis::{Fingerprint, Shape},
    ledger::Filing,
};

/// A family with fewer letters in the sample has not been sampled.
const LEAST_LETTERS: usize = 15;
const LEAST_LETTERS_FOR_A_RULE: usize = 3;
/// A rule is believed if so many letters would agree by chance less often than this. It is small
/// because thousands of rules are tried.
const CHANCE_ALLOWED: f64 = 1e-6;
const MAX_RULES: usize = 16;

#[derive(Default)]
pub struct Inference(BTreeMap<Fingerprint, Option<Rules>>);

/// The first rule whose test holds gives the incident.
struct Rules {
    tested: Vec<(Test, IncidentId)>,
    otherwise: IncidentId,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Test {
    path: String,
    holds_if: Trait,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trait {
    Absent,
    Type(&'static str),
    /// By its hash.
    Value(u32),
}

type Example<'f> = (&'f Shape, IncidentId);

impl Inference {
    /// From each letter whose search finished, with the incident of its cause if one was found.
    pub fn of<'f>(sample: impl IntoIterator<Item = (&'f Filing, Option<IncidentId>)>) -> Self {
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for (filing, incident) in sample {
            if let Some(family) = filing.basis.family() {
                families.entry(family).or_default().push((&filing.diagnosis.shape, incident));
            }
        }
        families.retain(|_, searched| searched.len() >= LEAST_LETTERS);
        let rules = families.into_iter().map(|(family, searched)| {
            let found: Vec<_> =
                searched.iter().filter_map(|(shape, id)| Some((*shape, (*id)?))).collect();
            // If a third have no error, they may well have a cause that the log does not show.
            let is_telling = found.len() * 3 >= searched.len() * 2;
            (family.clone(), if is_telling { Rules::learn(found) } else { None })
        });
        Self(rules.collect())
    }

    /// Whether the sample had enough letters like this one to say something, if it could.
    pub fn has_sampled(&self, filing: &Filing) -> bool {
        filing.basis.family().is_some_and(|family| self.0.contains_key(family))
    }

    pub fn incident_of(&self, filing: &Filing) -> Option<IncidentId> {
        let rules = self.0.get(filing.basis.family()?)?.as_ref()?;
        let first = rules.tested.iter().find(|(test, _)| test.holds_for(&filing.diagnosis.shape));
        Some(first.map_or(rules.otherwise, |(_, incident)| *incident))
    }
}

impl Rules {
    fn learn(mut unexplained: Vec<Example<'_>>) -> Option<Self> {
        let mut tested = Vec::new();
        while tested.len() <= MAX_RULES {
            let (_, first) = *unexplained.first()?;
            if unexplained.iter().all(|(_, incident)| *incident == first) {
                return Some(Self { tested, otherwise: first });
            }
            let (test, incident) = best_rule(&unexplained)?;
            unexplained.retain(|(shape, _)| !test.holds_for(shape));
            tested.push((test, incident));
        }
        None
    }
}

/// The test whose letters all have one cause, and are least likely to by chance.
fn best_rule(examples: &[Example<'_>]) -> Option<(Test, IncidentId)> {
    let paths: BTreeSet<_> =
        examples.iter().flat_map(|(shape, _)| shape.fields().map(|(path, _)| path)).collect();
    let mut incidents_by_test = BTreeMap::<_, Vec<_>>::new();
    let mut letters_by_incident = BTreeMap::<_, usize>::new();
    for (shape, incident) in examples {
        *letters_by_incident.entry(*incident).or_default() += 1;
        let mut absent = paths.clone();
        for (path, field) in shape.fields() {
            absent.remove(path);
            let types = field.types.names().map(Trait::Type);
            for found in types.chain(field.value_hash.map(Trait::Value)) {
                incidents_by_test.entry((path, found)).or_default().push(*incident);
            }
        }
        for path in absent {
            incidents_by_test.entry((path, Trait::Absent)).or_default().push(*incident);
        }
    }
    let rules = incidents_by_test.into_iter().filter_map(|((path, holds_if), incidents)| {
        let first = *incidents.first()?;
        let agree =
            incidents.len() >= LEAST_LETTERS_FOR_A_RULE && incidents.iter().all(|id| *id == first);
        let chance = chance_to_agree(incidents.len(), letters_by_incident[&first], examples.len());
        (agree && chance <= CHANCE_ALLOWED).then_some((chance, path, holds_if, first))
    });
    let (_, path, holds_if, incident) = rules.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some((Test { path: path.to_owned(), holds_if }, incident))
}

/// How likely `drawn` of `all` letters are to be among the `alike` that have one cause.
#[expect(clippy::cast_precision_loss, reason = "a sample has a few hundred letters")]
fn chance_to_agree(drawn: usize, alike: usize, all: usize) -> f64 {
    (0..drawn).map(|before| alike.saturating_sub(before) as f64 / (all - before) as f64).product()
}

impl Test {
    fn holds_for(&self, shape: &Shape) -> bool {
        let Some((_, field)) = shape.fields().find(|(path, _)| *path == self.path) else {
            return self.holds_if == Trait::Absent;
        };
        match self.holds_if {
            Trait::Absent => false,
            Trait::Type(name) => field.types.names().any(|own| own == name),
            Trait::Value(hash) => field.value_hash == Some(hash),
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use serde_json::Value;

    use super::*;
    use crate::examples;

    fn filing(body: &Value) -> Filing {
        Filing::as_diagnosed(examples::diagnose(&examples::letter(&body.to_string())))
    }

    fn incident(cause: u8) -> IncidentId {
        format!("{cause:010}").parse().unwrap()
    }

    /// How many of 200 letters a sample of 200 files rightly, and how many wrongly.
    fn infer(fail: impl Fn(&mut Value, &mut Rng) -> Option<u8>) -> (usize, usize) {
        let mut random = Rng::with_seed(1);
        let mut letter = |_| {
            let mut order = examples::order(&mut random);
            let cause = fail(&mut order, &mut random);
            (filing(&order), cause.map(incident))
        };
        let letters: Vec<_> = (0..400).map(&mut letter).collect();
        let (sample, rest) = letters.split_at(200);
        let inference = Inference::of(sample.iter().map(|(filing, cause)| (filing, *cause)));
        let (right, wrong): (Vec<_>, Vec<_>) = (rest.iter())
            .filter_map(|(filing, cause)| Some((inference.incident_of(filing)?, *cause)))
            .partition(|(inferred, cause)| Some(*inferred) == *cause);
        (right.len(), wrong.len())
    }

    #[test]
    fn a_sample_that_agrees_speaks_for_the_rest() {
        assert_eq!(infer(|_, _| Some(1)), (200, 0));
    }

    #[test]
    fn fields_tell_causes_apart() {
        let fail = |order: &mut Value, random: &mut Rng| {
            let cause = random.u8(..4);
            match cause {
                0 => drop(order.as_object_mut().unwrap().remove("currency")),
                1 => order["total"] = "12.50".into(),
                2 => order["shipping"]["country"] = "CH".into(),
                _ => {}
            }
            Some(cause)
        };
        assert_eq!(infer(fail), (200, 0));
    }

    #[test]
    fn causes_that_no_field_explains_are_not_guessed() {
        assert_eq!(infer(|_, random| Some(random.u8(..3))), (0, 0));
        assert_eq!(infer(|_, random| Some(u8::from(random.u8(..20) == 0))), (0, 0));
        assert_eq!(infer(|_, random| random.bool().then_some(1)), (0, 0));
    }

    #[test]
    fn a_sample_does_not_speak_for_another_kind() {
        let placed = filing(&serde_json::json!({"type": "OrderPlaced"}));
        let inference = Inference::of([(&placed, Some(incident(1))); 50]);
        assert_eq!(inference.incident_of(&placed), Some(incident(1)));
        assert_eq!(inference.incident_of(&filing(&serde_json::json!({"type": "Refund"}))), None);
    }
}
