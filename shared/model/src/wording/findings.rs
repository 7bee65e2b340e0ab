//! What an incident's letters have in common, and why they were put together.

use super::IncidentView;
use crate::{
    Safe,
    diagnosis::{ALGORITHM_VERSION, Basis, Form, error_pattern},
    document::{Block, Line},
    human,
    ledger::{FieldCounts, MAX_LIVE_INCIDENTS, Presence},
    links,
    mask::Disclosure,
    wording::safe::safe,
};

const PAYLOAD_MAX_CHARS: usize = 2_000;
const PATH_MAX_CHARS: usize = 80;
const PATTERN_MAX_CHARS: usize = 300;
const FINDINGS_OF_A_KIND: usize = 4;
/// Fewer letters than this agree by chance.
const LETTERS_TO_AGREE: u64 = 3;

impl IncidentView<'_> {
    /// "`currency` is null in all 412", most telling first.
    pub(super) fn shared(&self) -> Vec<Line> {
        let evidence = self.evidence;
        let letters = self.evidence.letters();
        let mut lines = Vec::new();
        match evidence.only_form() {
            Some(Form::Json | Form::Unexamined) | None => {}
            Some(form @ (Form::Elsewhere | Form::Opaque)) => {
                lines.push(Line::new(safe!("Each payload is {}.", form.describe())));
            }
            Some(form) => {
                lines.push(Line::new(safe!("None is valid JSON: each is {}.", form.describe())));
            }
        }
        if !self.may_quote() {
            return lines;
        }
        let lacking =
            self.lacking().into_iter().map(|path| self.renderer.masker.line(path, PATH_MAX_CHARS));
        lines.extend(lacking.map(|path| {
            Line::default().code(path).text(safe!(
                " is missing in {}, unlike in a related incident.",
                self.share(letters)
            ))
        }));
        let fields = &evidence.fields;
        let mut note = |verb: &'static str, count: &dyn Fn(&str, &FieldCounts) -> u64| {
            let mut found: Vec<_> =
                fields.keys().map(|(path, parent, field)| (count(parent, field), path)).collect();
            found.retain(|(count, _)| *count > 0 && count * 2 >= letters);
            found.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
            lines.extend(found.into_iter().take(FINDINGS_OF_A_KIND).map(|(count, path)| {
                let path = self.renderer.masker.line(path, PATH_MAX_CHARS);
                Line::default().code(path).text(safe!(" {} in {}.", verb, self.share(count)))
            }));
        };
        note("is null", &|_, field| field.null);
        note("is empty", &|_, field| field.blank);
        note("is missing", &|parent, field| fields.holders(parent).saturating_sub(field.present));
        let kind_hash = self.description.kind.as_deref().and_then(crate::diagnosis::hash_of_text);
        note("has one value", &|_, field| {
            let is_constant =
                field.value_hash.is_some() && field.value_hash != kind_hash && field.blank == 0;
            if is_constant && field.present == letters && letters >= LETTERS_TO_AGREE {
                letters
            } else {
                0
            }
        });
        lines
    }

    /// The few fields that every letter of a sibling incident has, and none of these.
    pub(super) fn lacking(&self) -> Vec<&str> {
        let ours = &self.evidence.fields;
        let family = self.incident.basis.family();
        let siblings = (self.ledger.counts.incidents.iter())
            .filter(|(_, incident)| family.is_some() && incident.basis.family() == family)
            .filter_map(|(id, _)| self.ledger.details.evidence.get(id))
            .filter(|evidence| evidence.letters() >= LETTERS_TO_AGREE);
        let differences = siblings.map(|sibling| {
            let theirs = &sibling.fields;
            let lacked = |(path, parent, _): &(&str, &str, _)| {
                (theirs.presence(path, parent), ours.presence(path, parent))
                    == (Presence::Value, Presence::Absent)
            };
            theirs.keys().filter(lacked).map(|(path, ..)| path).collect::<Vec<_>>()
        });
        differences
            .filter(|it| (1..=2).contains(&it.len()))
            .min_by_key(Vec::len)
            .unwrap_or_default()
    }

    /// `all 412`, `3 of 412`
    pub(super) fn share(&self, count: u64) -> Safe {
        match self.evidence.letters() {
            1 => "the one letter".into(),
            all if count >= all => safe!("all {}", human::number(all)),
            all => safe!("{} of {}", human::number(count), human::number(all)),
        }
    }

    pub(super) fn grouped_by(&self) -> Line {
        let masker = self.renderer.masker;
        let line = match (&self.incident.basis, self.error()) {
            (Basis::Error, Some(error)) => {
                let pattern = error_pattern(masker.block(error, usize::MAX).as_str());
                Line::new("source, kind, and an error that reads ")
                    .code(masker.line(&pattern, PATTERN_MAX_CHARS))
            }
            (Basis::Error, None) => Line::new("source, kind and error"),
            (Basis::Shape { .. }, _) => {
                Line::new("source, kind and the payload's shape, since the letters give no reason")
            }
            (Basis::Overflow, _) => Line::new(safe!(
                "nothing: a queue has about {}, and this one gathers every further small kind",
                human::count(MAX_LIVE_INCIDENTS as u64, "live incident")
            )),
            (Basis::Undiagnosed, _) => Line::new(
                "nothing: two sweeps in a row died, so the next did not look inside the letters; \
                 a later one will",
            ),
            (Basis::Drill, _) => Line::new("the drill's id"),
        };
        line.text(safe!(" (algorithm {})", human::number(ALGORITHM_VERSION.into())))
    }

    pub(super) fn traces(&self) -> Option<Line> {
        let queue = &self.ledger.counts.queue_arn;
        let traces = &self.evidence.traces;
        let lines = traces.iter().filter(|_| self.may_quote()).map(|trace| {
            let id = self.renderer.name(&trace.id());
            match trace.x_ray_id() {
                Some(x_ray) if id.as_str() == trace.id() => {
                    Line::default().link(id, links::trace(queue, &x_ray))
                }
                _ => Line::default().code(id),
            }
        });
        lines.reduce(|all, next| all.text(", ").then(next))
    }

    pub(super) fn payload(&self) -> Vec<Block> {
        let masker = self.renderer.masker;
        let evidence = self.evidence;
        let (heading, text) = match (masker.disclosure, &evidence.sample) {
            (Disclosure::None, _) => return Vec::new(),
            (Disclosure::Masked, Some(sample)) => {
                ("One payload, masked", masker.payload(sample, PAYLOAD_MAX_CHARS))
            }
            _ if evidence.fields.letters() == 0 => return Vec::new(),
            _ => ("Shape of the payload", self.shape()),
        };
        vec![Block::Heading(heading), Block::Code(text)]
    }

    /// A line for each field, with `?` after one that some letters lack.
    fn shape(&self) -> Safe {
        let fields = &self.evidence.fields;
        let line = |(path, field): (&String, &FieldCounts)| {
            let holders = field
                .parent_len
                .and_then(|end| path.get(..end))
                .map_or(0, |parent| fields.holders(parent));
            let name = if path.is_empty() {
                "payload".into()
            } else {
                self.renderer.masker.line(path, PATH_MAX_CHARS)
            };
            let types = field
                .types
                .names()
                .map(Safe::from)
                .reduce(|all, next| safe!("{} or {}", all, next));
            safe!(
                "{}{}: {}",
                name,
                if field.present < holders { "?" } else { "" },
                types.unwrap_or_default()
            )
        };
        let shown = fields.0.iter().filter(|(path, _)| !path.is_empty() || fields.0.len() == 1);
        Safe::lines(shown.map(line)).clipped(PAYLOAD_MAX_CHARS)
    }
}
