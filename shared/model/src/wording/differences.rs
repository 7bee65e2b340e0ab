//! What sets an incident's payloads apart: a missing field, a changed type or a shared value.

use std::cmp::Reverse;

use super::IncidentView;
use crate::{
    Safe,
    diagnosis::{Form, Types, hash_of_text},
    document::Line,
    ledger::{FieldCounts, Fields, Presence},
    wording::safe::safe,
};

const PATH_MAX_CHARS: usize = 80;
const VALUE_MAX_CHARS: usize = 80;
const FINDINGS_OF_A_KIND: usize = 4;
/// Fewer letters than this agree by chance.
const LETTERS_TO_AGREE: u64 = 3;
/// A sibling that differs in more fields than this is another message, and not this one unbroken.
const MOST_DIFFERENCES: usize = 2;

impl<'a> IncidentView<'a> {
    /// "`currency` is null in all 412", most telling first.
    pub(super) fn differences(&self) -> Vec<Line> {
        if !self.incident.basis.may_blame_payload() {
            return Vec::new();
        }
        let mut lines = Vec::from_iter(self.form());
        if !self.may_quote() {
            return lines;
        }
        let all = self.share(self.evidence.letters());
        for path in self.lacking() {
            lines.push(
                self.about(path, safe!("is missing in {}, unlike in a related incident.", all)),
            );
        }
        for (path, ours, theirs) in self.retyped() {
            let [ours, theirs] = [ours, theirs].map(type_names);
            lines.push(self.about(
                path,
                safe!("is {} in {}, and {} in a related incident.", ours, all, theirs),
            ));
        }
        let is_most = |count: &u64| count * 2 >= self.evidence.letters();
        lines.extend(self.counted("is null", |_, field| Some(field.null).filter(is_most)));
        lines.extend(self.counted("is empty", |_, field| Some(field.blank).filter(is_most)));
        lines.extend(self.counted("is missing", |parent, field| {
            let missing = self.evidence.fields.holders(parent).saturating_sub(field.present);
            Some(missing).filter(|missing| *missing >= LETTERS_TO_AGREE || is_most(missing))
        }));
        lines.extend(self.shared_values());
        lines
    }

    /// For a title that has no error to name: `has no currency`.
    pub(super) fn telling_difference(&self) -> Option<Safe> {
        let fields = &self.evidence.fields;
        let null: Vec<_> = (fields.keys())
            .filter(|(path, parent, _)| fields.presence(path, parent) == Presence::Null)
            .collect();
        match (&self.lacking()[..], &self.retyped()[..], &null[..]) {
            ([path], ..) => Some(safe!("has no {}", self.path(path))),
            (_, [(path, ours, _), ..], _) => {
                Some(safe!("{} is {}", self.path(path), type_names(*ours)))
            }
            (.., [(path, ..)]) => Some(safe!("{} is null", self.path(path))),
            _ => None,
        }
    }

    fn form(&self) -> Option<Line> {
        Some(Line::new(match self.evidence.only_form()? {
            Form::Json | Form::Unexamined => return None,
            form @ (Form::Elsewhere | Form::Opaque) => {
                safe!("Each payload is {}.", form.describe())
            }
            form => safe!("None is valid JSON: each is {}.", form.describe()),
        }))
    }

    /// The fields of related incidents whose payloads are much like these.
    fn usual_fields(&self) -> impl Iterator<Item = &'a Fields> {
        let siblings = self.ledger.siblings(self.id).into_iter();
        siblings
            .filter_map(|id| self.ledger.details.evidence.get(&id))
            .map(|evidence| &evidence.fields)
            .filter(|theirs| theirs.resembles(&self.evidence.fields))
    }

    /// The few fields that every letter of a related incident has, and none of these.
    fn lacking(&self) -> Vec<&'a str> {
        let ours = &self.evidence.fields;
        let usual = self.usual_fields().filter(|theirs| theirs.letters() >= LETTERS_TO_AGREE);
        let differences = usual.map(|theirs| {
            let is_lacked = |(path, parent, _): &(&str, &str, _)| {
                (theirs.presence(path, parent), ours.presence(path, parent))
                    == (Presence::Value, Presence::Absent)
            };
            theirs.keys().filter(is_lacked).map(|(path, ..)| path).collect::<Vec<_>>()
        });
        let few = differences.filter(|paths| (1..=MOST_DIFFERENCES).contains(&paths.len()));
        few.min_by_key(Vec::len).unwrap_or_default()
    }

    /// The fields whose type differs from a related incident's, with our type and then theirs.
    fn retyped(&self) -> Vec<(&'a str, Types, Types)> {
        let usual: Vec<_> = self.usual_fields().collect();
        let retyped = self.evidence.fields.keys().filter_map(|(path, _, ours)| {
            let others = usual.iter().filter_map(|theirs| theirs.0.get(path));
            let (different, same): (Vec<&FieldCounts>, Vec<_>) =
                others.partition(|theirs| theirs.types.conflicts_with(ours.types));
            // If another incident has our type too, it is the one that differs from both.
            let theirs = different.first().filter(|_| same.is_empty())?;
            Some((path, ours.types, theirs.types))
        });
        retyped.take(MOST_DIFFERENCES).collect()
    }

    /// A line for each field that `count` has a number for. A field that most letters lack is
    /// probably optional, so those that the error names come first, and then the rarer cases.
    fn counted(
        &self,
        verb: &'static str,
        count: impl Fn(&str, &FieldCounts) -> Option<u64>,
    ) -> Vec<Line> {
        let counted = self.evidence.fields.keys().filter_map(|(path, parent, field)| {
            Some((path, count(parent, field).filter(|count| *count > 0)?))
        });
        let mut found: Vec<_> = counted.collect();
        let letters = self.evidence.letters();
        found.sort_by_key(|(path, count)| {
            (Reverse(self.error_names(path)), *count < letters, *count)
        });
        let line = |(path, count)| self.about(path, safe!("{} in {}.", verb, self.share(count)));
        found.into_iter().take(FINDINGS_OF_A_KIND).map(line).collect()
    }

    /// The values that most letters have, unless they are just as usual in a related incident.
    fn shared_values(&self) -> Vec<Line> {
        let letters = self.evidence.letters();
        let usual: Vec<_> = self.usual_fields().collect();
        let of_kind = self.description.kind.as_deref().and_then(hash_of_text);
        let shared = self.evidence.fields.keys().filter_map(|(path, _, field)| {
            let (hash, count) = field.shared_value(letters)?;
            let is_usual = usual.iter().any(|theirs| {
                let shared =
                    theirs.0.get(path).and_then(|field| field.shared_value(theirs.letters()));
                theirs.letters() >= LETTERS_TO_AGREE
                    && shared.is_some_and(|(usual, _)| usual == hash)
            });
            let is_telling =
                count >= LETTERS_TO_AGREE && field.blank == 0 && Some(hash) != of_kind && !is_usual;
            is_telling.then_some((path, hash, count))
        });
        let mut shared: Vec<_> = shared.collect();
        // A value that all have may be a constant of the message. One that most have is not.
        shared.sort_by_key(|(path, _, count)| (Reverse(self.error_names(path)), *count == letters));
        let line = |(path, hash, count): (&str, u32, u64)| {
            let kept = self.evidence.shared_values.get(path).filter(|(kept, _)| *kept == hash);
            let value = kept
                .and_then(|(_, value)| self.renderer.masker.value(path, value, VALUE_MAX_CHARS));
            match value {
                Some(value) => self
                    .about(path, "is ".into())
                    .code(value)
                    .text(safe!(" in {}.", self.share(count))),
                None => self.about(path, safe!("has one value in {}.", self.share(count))),
            }
        };
        shared.into_iter().take(FINDINGS_OF_A_KIND).map(line).collect()
    }

    fn error_names(&self, path: &str) -> bool {
        let key = path.rsplit('.').next().unwrap_or(path);
        let error = self.description.error.as_deref().unwrap_or_default();
        error.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == key)
    }

    fn about(&self, path: &str, finding: Safe) -> Line {
        Line::default().code(self.path(path)).text(" ").text(finding)
    }

    pub(super) fn path(&self, path: &str) -> Safe {
        self.renderer.masker.line(path, PATH_MAX_CHARS)
    }
}

/// `a string`, `a number or null`
fn type_names(types: Types) -> Safe {
    let with_article = |name: &'static str| match name {
        "null" => name.into(),
        "array" | "object" => safe!("an {}", name),
        _ => safe!("a {}", name),
    };
    types
        .names()
        .map(with_article)
        .reduce(|all, next| safe!("{} or {}", all, next))
        .unwrap_or_default()
}
