//! An incident in one line, as a person would put it.

use std::collections::{BTreeMap, HashSet};

use super::{
    IncidentView, Renderer,
    subject::{short_error, short_kind, short_target},
};
use crate::{
    IncidentId, Safe,
    diagnosis::Form,
    ledger::{Incident, IncidentBasis, Ledger, Split},
    wording::safe::safe,
};

const NAME_MAX_CHARS: usize = 60;
const KEYS_NAMED: usize = 3;

impl Renderer<'_> {
    /// The [title](IncidentView::title) of every incident, at the cost of writing each once.
    pub fn titles(&self, ledger: &Ledger) -> BTreeMap<IncidentId, Safe> {
        let ids = ledger.counts.incidents.keys();
        let mut views: Vec<_> = ids.filter_map(|id| self.incident_view(ledger, *id)).collect();
        views.sort_by_key(|view| age(view.id, view.incident));
        let mut taken = HashSet::new();
        let title = |view: IncidentView<'_>| {
            let plain = view.plain_title();
            let is_taken = taken.contains(plain.as_str());
            if view.incident.open() > 0 {
                taken.insert(plain.to_string());
            }
            (view.id, if is_taken { view.with_id(&plain) } else { plain })
        };
        views.into_iter().map(title).collect()
    }
}

impl IncidentView<'_> {
    /// `orders: OrderPlaced fails with KeyError 'currency'`. It ends in the incident's id if an
    /// older incident that is open could have the same.
    pub fn title(&self) -> Safe {
        let plain = self.plain_title();
        let mut older = (self.ledger.counts.incidents.iter())
            .filter(|(id, it)| it.open() > 0 && age(**id, it) < age(self.id, self.incident))
            .filter_map(|(id, _)| self.other(*id));
        if older.any(|other| other.may_have_title(self, &plain)) {
            self.with_id(&plain)
        } else {
            plain
        }
    }

    fn may_have_title(&self, of: &Self, title: &Safe) -> bool {
        let both_are_shapes = [self, of].iter().all(|view| view.incident.basis.family().is_some());
        // A shape's title rests on its evidence, which is read only for a few incidents.
        let is_unread = !self.ledger.details.evidence.contains_key(&self.id);
        if both_are_shapes && is_unread {
            return self.origin() == of.origin() && self.kind() == of.kind();
        }
        self.plain_title() == *title
    }

    fn with_id(&self, title: &Safe) -> Safe {
        safe!("{} (incident {})", title, self.id)
    }

    fn plain_title(&self) -> Safe {
        let split = self.description.split.as_ref().filter(|_| self.may_quote());
        let split = split.map(|split| self.split(split)).unwrap_or_default();
        safe!("{}: {}{}", self.origin(), self.failure(), split)
    }

    fn origin(&self) -> Safe {
        match (&self.description.source_queue_arn, &self.description.target) {
            _ if self.incident.basis.is_outside_limit() => {}
            (Some(source), _) => return safe!("{}", source.name()),
            (None, Some(target)) if self.may_quote() => {
                return short_target(self.renderer.masker, target);
            }
            _ => {}
        }
        safe!("{}", self.ledger.counts.queue_arn.name())
    }

    fn split(&self, Split { path, value }: &Split) -> Safe {
        let masker = self.renderer.masker;
        let name = masker.line(path, NAME_MAX_CHARS);
        match masker.value(path, &value.as_str().into(), NAME_MAX_CHARS) {
            Some(value) => safe!(", where {} is {}", name, value),
            None => safe!(", for one {}", name),
        }
    }

    /// The title without its queue.
    fn failure(&self) -> Safe {
        let subject = self.subject();
        match self.incident.basis {
            IncidentBasis::Overflow => {
                "too many kinds of failure to tell apart; this holds the rest".into()
            }
            IncidentBasis::Undiagnosed => "letters archived without diagnosis".into(),
            IncidentBasis::Drill => "a drill, and nothing is broken".into(),
            IncidentBasis::Awaited => "letters whose cause is being looked up".into(),
            IncidentBasis::NotLookedUp => "letters of a flood that were not looked up".into(),
            IncidentBasis::Bystanders => {
                "bystanders, failed by another message of their batch".into()
            }
            _ if !self.may_quote() || self.description.is_erased => {
                safe!("messages keep failing (incident {})", self.id)
            }
            IncidentBasis::Error => safe!("{} fails with {}", subject, self.cause()),
            IncidentBasis::LoggedError => {
                safe!("{} {}fails with {}", subject, self.probably(), self.cause())
            }
            IncidentBasis::BatchError => {
                safe!(
                    "{} {}was in a batch that failed with {}",
                    subject,
                    self.probably(),
                    self.cause()
                )
            }
            IncidentBasis::Shape { .. } => self.failure_of_shape(&subject),
        }
    }

    fn probably(&self) -> &'static str {
        if self.incident.seen == 0 && self.incident.inferred > 0 { "probably " } else { "" }
    }

    fn failure_of_shape(&self, subject: &Safe) -> Safe {
        if let Some(error) = self.researched_error().or(self.error()) {
            return safe!("{} fails with {}", subject, short_error(self.renderer.masker, error));
        }
        let difference = self.telling_difference().map(|phrase| safe!(", and {}", phrase));
        let was_looked_for = self.description.no_cause.is_some();
        let verdict = if was_looked_for { " (cause not known)" } else { "" };
        safe!("{} keeps failing{}{}", subject, difference.unwrap_or_default(), verdict)
    }

    /// The error's first words, or only its type if the rest may not be shown.
    fn cause(&self) -> Safe {
        let class = self.description.logged.as_ref().and_then(|logged| logged.class.as_deref());
        self.error()
            .or(class)
            .map_or("an error of no type".into(), |error| short_error(self.renderer.masker, error))
    }

    fn kind(&self) -> Option<Safe> {
        Some(short_kind(self.renderer.masker, self.description.kind.as_ref()?))
    }

    fn subject(&self) -> Safe {
        let evidence = self.evidence;
        if let Some(kind) = self.kind() {
            return kind;
        }
        if self.incident.basis.family().is_none() {
            return "a message".into();
        }
        if let Some(form) = evidence.only_form().filter(|form| *form != Form::Json) {
            return form.describe().into();
        }
        let top = (evidence.fields.keys())
            .filter(|(_, parent, it)| parent.is_empty() && it.present == evidence.letters());
        let keys: Vec<_> = top.map(|(path, ..)| path).take(KEYS_NAMED).collect();
        if keys.is_empty() {
            return "a message".into();
        }
        safe!("a message with {}", self.renderer.masker.line(&keys.join(", "), NAME_MAX_CHARS))
    }
}

fn age(id: IncidentId, incident: &Incident) -> impl Ord + use<> {
    (incident.opened_at, id)
}
