//! An incident in one line, as a person would put it.

use super::{
    IncidentView,
    subject::{short_error, short_kind, short_target},
};
use crate::{
    Safe,
    diagnosis::{Basis, Form},
    ledger::Presence,
    wording::safe::safe,
};

const KIND_MAX_CHARS: usize = 60;
const KEYS_NAMED: usize = 3;

impl IncidentView<'_> {
    /// `orders: OrderPlaced fails with KeyError 'currency'`
    pub fn title(&self) -> Safe {
        let origin = match (&self.description.source_queue_arn, &self.description.target) {
            (Some(source), _) if self.incident.basis != Basis::Overflow => {
                safe!("{}", source.name())
            }
            (None, Some(target)) if self.may_quote() => short_target(self.renderer.masker, target),
            _ => safe!("{}", self.ledger.counts.queue_arn.name()),
        };
        safe!("{}: {}", origin, self.failure())
    }

    /// The title without its queue.
    fn failure(&self) -> Safe {
        match self.incident.basis {
            Basis::Overflow => {
                return "too many kinds of failure to tell apart; this holds the rest".into();
            }
            Basis::Undiagnosed => return "letters archived without diagnosis".into(),
            Basis::Drill => return "a drill, and nothing is broken".into(),
            _ if !self.may_quote() => return safe!("messages keep failing (incident {})", self.id),
            Basis::Error | Basis::Shape { .. } => {}
        }
        let masker = self.renderer.masker;
        let own_error = self.error().filter(|_| self.incident.basis == Basis::Error);
        if let Some(error) = own_error.or(self.logged_error()).or(self.error()) {
            return safe!("{} fails with {}", self.subject(), short_error(masker, error));
        }
        let fields = &self.evidence.fields;
        let mut null = fields
            .keys()
            .filter(|(path, parent, _)| fields.presence(path, parent) == Presence::Null);
        if let [path] = self.lacking()[..] {
            return safe!(
                "{} keeps failing, and has no {}",
                self.subject(),
                masker.line(path, KIND_MAX_CHARS)
            );
        }
        match (null.next(), null.next()) {
            (Some((path, ..)), None) => safe!(
                "{} keeps failing, and {} is null",
                self.subject(),
                masker.line(path, KIND_MAX_CHARS)
            ),
            _ => safe!("{} keeps failing", self.subject()),
        }
    }

    fn subject(&self) -> Safe {
        let masker = self.renderer.masker;
        let evidence = self.evidence;
        if let Some(kind) = &self.description.kind {
            return short_kind(masker, kind);
        }
        if let Some(form) = evidence.only_form().filter(|form| *form != Form::Json) {
            return form.describe().into();
        }
        let top = evidence
            .fields
            .keys()
            .filter(|(_, parent, it)| parent.is_empty() && it.present == evidence.letters());
        let keys: Vec<_> = top.map(|(path, ..)| path).take(KEYS_NAMED).collect();
        if keys.is_empty() || self.incident.basis == Basis::Error {
            return "a message".into();
        }
        safe!("a message with {}", masker.line(&keys.join(", "), KIND_MAX_CHARS))
    }
}
