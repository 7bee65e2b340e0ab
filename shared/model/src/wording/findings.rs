//! Why an incident's letters were put together, and what their payloads are like.

use super::IncidentView;
use crate::{
    Safe,
    causes::Pattern,
    diagnosis::{ALGORITHM_VERSION, Fingerprint, error_pattern},
    document::{Block, Line},
    human,
    ledger::{FieldCounts, IncidentBasis, MAX_LIVE_INCIDENTS},
    links,
    mask::Disclosure,
    wording::safe::safe,
};

const PAYLOAD_MAX_CHARS: usize = 2_000;
const PATTERN_MAX_CHARS: usize = 300;

impl IncidentView<'_> {
    /// `all 412`, `3 of 412`
    pub(super) fn share(&self, count: u64) -> Safe {
        match self.evidence.letters() {
            1 => "the one letter".into(),
            all if count >= all => safe!("all {}", human::number(all)),
            all => safe!("{} of {}", human::number(count), human::number(all)),
        }
    }

    pub(super) fn grouped_by(&self) -> Line {
        let line = match &self.incident.basis {
            IncidentBasis::Error => self.by_error("source, kind, and an error"),
            IncidentBasis::LoggedError => self.by_error("source, and a logged error"),
            IncidentBasis::BatchError => self.by_error("source, and their batch's error"),
            IncidentBasis::Bystanders => Line::new("source, and that another message threw"),
            IncidentBasis::Shape { .. } => {
                Line::new("source, kind and the payload's shape, since no cause is known")
            }
            IncidentBasis::Awaited | IncidentBasis::NotLookedUp => {
                Line::new("nothing yet: each letter moves on when its cause is found")
            }
            IncidentBasis::Overflow => Line::new(safe!(
                "nothing: a queue has about {}, and this one gathers every further small kind",
                human::count(MAX_LIVE_INCIDENTS as u64, "live incident")
            )),
            IncidentBasis::Undiagnosed => Line::new(
                "nothing: two sweeps in a row died, so the next did not look inside the letters; \
                 a later one will",
            ),
            IncidentBasis::Drill => Line::new("the drill's id"),
        };
        let version =
            self.description.fingerprints.first().map_or(ALGORITHM_VERSION, Fingerprint::version);
        line.text(safe!(" (algorithm {})", human::number(version.into())))
    }

    fn by_error(&self, grounds: &'static str) -> Line {
        let masker = self.renderer.masker;
        let Some(error) = self.error() else { return Line::new(grounds) };
        // From the masked text, since a pattern drops the punctuation that marks a secret.
        let masked = masker.block(error, usize::MAX);
        let pattern = match self.description.pattern {
            Some(_) => Pattern::of(masked.as_str()).to_string(),
            None => error_pattern(masked.as_str()),
        };
        Line::new(safe!("{} that reads ", grounds)).code(masker.line(&pattern, PATTERN_MAX_CHARS))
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
            _ if self.incident.basis == IncidentBasis::Bystanders => return Vec::new(),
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
            let name = if path.is_empty() { "payload".into() } else { self.path(path) };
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
