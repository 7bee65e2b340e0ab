//! Finding the words that vary, by comparing many errors.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{Hash, Hasher},
};

use fnv::FnvHasher;

use super::{
    alignment::MAX_LEARNED,
    part::{Kind, LEARNED, Part},
    template::Pattern,
};

/// How many unusual words must have stood in one place. A program seldom has five messages that
/// differ only in a word which is not a type, a code, a name or ordinary English, and data reaches
/// five within a few letters. A wrong guess hides a cause, while waiting costs at most four tickets,
/// which are then merged.
const LEAST_VARIANTS: usize = 5;
/// With fewer, as in `‹…› not found`, a pattern would cover errors that have nothing in common.
const LEAST_OTHER_WORDS: usize = 3;
/// How many of a pattern's unusual words are tried, alone and in pairs.
const MAX_PLACES: usize = 12;

pub struct Learned {
    pub pattern: Pattern,
    /// Indexes into the patterns that [`learn`] was given, in order. There are at least two.
    pub members: Vec<usize>,
}

/// The groups of patterns that differ only in words that vary. No pattern is in two groups.
pub fn learn(patterns: &[&Pattern]) -> Vec<Learned> {
    let alone = |(index, &pattern): (usize, &&Pattern)| Learned {
        pattern: pattern.clone(),
        members: vec![index],
    };
    let mut groups: Vec<_> = patterns.iter().enumerate().map(alone).collect();
    for &pattern in patterns.iter().filter(|pattern| count(pattern, Kind::Learned) > 0) {
        join(&mut groups, pattern.clone());
    }
    for _ in 0..MAX_LEARNED {
        let before = groups.len();
        for pattern in generalisations(&groups) {
            join(&mut groups, pattern);
        }
        if groups.len() == before {
            break;
        }
    }
    groups.retain(|group| group.members.len() > 1);
    groups.sort_by_key(|group| group.members[0]);
    groups
}

/// Makes one group of those that `pattern` covers, if there are several.
fn join(groups: &mut Vec<Learned>, pattern: Pattern) {
    if groups.iter().filter(|group| pattern.covers(&group.pattern)).count() < 2 {
        return;
    }
    let covered = groups.extract_if(.., |group| pattern.covers(&group.pattern));
    let mut members: Vec<_> = covered.flat_map(|group| group.members).collect();
    members.sort_unstable();
    groups.push(Learned { pattern, members });
}

/// Patterns that are the same but for one or two places.
struct Family<'p> {
    example: &'p Pattern,
    /// Each place in the example, with what stood there in the whole family.
    places: Vec<(usize, Variants<'p>)>,
}

#[derive(Default)]
struct Variants<'p> {
    words: BTreeSet<&'p str>,
    /// A letter's own value stood here, or the place was learned before.
    holds_data: bool,
}

impl<'p> Variants<'p> {
    fn add(&mut self, part: &'p Part) {
        if part.kind == Kind::Unusual {
            self.words.insert(&part.stem);
        } else {
            self.holds_data = true;
        }
    }

    fn show_variation(&self) -> bool {
        self.words.len() >= if self.holds_data { 1 } else { LEAST_VARIANTS }
    }
}

/// The patterns that the evidence supports, with the narrowest first.
fn generalisations(groups: &[Learned]) -> Vec<Pattern> {
    let mut families = BTreeMap::new();
    for Learned { pattern, .. } in groups {
        for places in places_to_try(pattern) {
            let key = (places.len(), hash_without(pattern, &places));
            let family = families.entry(key).or_insert_with(|| Family {
                example: pattern,
                places: places.iter().map(|&place| (place, Variants::default())).collect(),
            });
            for ((_, variants), place) in family.places.iter_mut().zip(places) {
                variants.add(&pattern.parts[place]);
            }
        }
    }
    let mut seen = BTreeSet::new();
    let patterns = families.values().filter_map(generalise);
    patterns.filter(|pattern| seen.insert(pattern.signature())).collect()
}

fn places_to_try(pattern: &Pattern) -> Vec<Vec<usize>> {
    let may_vary = |&place: &usize| {
        matches!(pattern.parts[place].kind, Kind::Unusual | Kind::Value | Kind::Learned)
    };
    let places: Vec<_> = (0..pattern.parts.len()).filter(may_vary).take(MAX_PLACES).collect();
    let mut tries = Vec::new();
    for (index, &first) in places.iter().enumerate() {
        tries.push(vec![first]);
        tries.extend(places[index + 1..].iter().map(|&second| vec![first, second]));
    }
    tries
}

fn hash_without(pattern: &Pattern, places: &[usize]) -> u64 {
    let mut hasher = FnvHasher::default();
    for (place, part) in pattern.parts.iter().enumerate() {
        if places.contains(&place) {
            LEARNED.hash(&mut hasher);
        } else if part.is_compared() {
            part.stem.hash(&mut hasher);
        }
    }
    hasher.finish()
}

fn generalise(family: &Family<'_>) -> Option<Pattern> {
    let has_many = |(_, variants): &(usize, Variants<'_>)| variants.words.len() >= LEAST_VARIANTS;
    // Two errors that differ in two places are too little to go on, whatever stands there.
    let is_enough = family.places.len() == 1 || family.places.iter().any(has_many);
    if !is_enough || !family.places.iter().all(|(_, variants)| variants.show_variation()) {
        return None;
    }
    let mut pattern = family.example.clone();
    for (place, _) in &family.places {
        pattern.parts[*place] = Part::parse(LEARNED);
    }
    // A first and a last name are one value.
    pattern.parts.dedup_by(|part, earlier| part.kind == Kind::Learned && part == earlier);
    let learned = count(&pattern, Kind::Learned);
    let others = pattern.parts.iter().filter(|part| part.is_compared()).count() - learned;
    (learned <= MAX_LEARNED && others >= LEAST_OTHER_WORDS).then_some(pattern)
}

fn count(pattern: &Pattern, kind: Kind) -> usize {
    pattern.parts.iter().filter(|part| part.kind == kind).count()
}
