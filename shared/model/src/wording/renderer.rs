//! What every document is written with.

use std::sync::LazyLock;

use jiff::Timestamp;

use crate::{
    IncidentId, Safe,
    ledger::{ConsumerFunction, Description, Evidence, Incident, Ledger, Research},
    mask::{Disclosure, Masker},
};

/// An incident is still reported if its evidence has been lost.
static NO_EVIDENCE: LazyLock<Evidence> = LazyLock::new(Evidence::default);

/// Writes documents for one stack at one moment.
#[derive(Clone, Copy)]
pub struct Renderer<'a> {
    pub masker: &'a Masker,
    pub bucket: &'a str,
    pub now: Timestamp,
}

/// Writes about one incident.
#[derive(Clone, Copy)]
pub struct IncidentView<'a> {
    pub(super) renderer: Renderer<'a>,
    pub(super) ledger: &'a Ledger,
    pub(super) id: IncidentId,
    pub(super) incident: &'a Incident,
    pub(super) description: &'a Description,
    pub(super) evidence: &'a Evidence,
}

impl<'a> Renderer<'a> {
    /// Nothing, if the ledger does not hold the incident.
    pub fn incident_view(self, ledger: &'a Ledger, id: IncidentId) -> Option<IncidentView<'a>> {
        Some(IncidentView {
            renderer: self,
            ledger,
            id,
            incident: ledger.counts.incidents.get(&id)?,
            description: ledger.details.descriptions.get(&id)?,
            evidence: ledger.details.evidence.get(&id).unwrap_or(&NO_EVIDENCE),
        })
    }

    /// For short names that AWS, a tracker or the owner chose.
    pub(super) fn name(&self, name: &str) -> Safe {
        self.masker.line(name, 255)
    }
}

impl<'a> IncidentView<'a> {
    pub(super) fn research(&self) -> Option<&'a Research> {
        Some(&self.ledger.tickets.incidents.get(&self.id)?.research)
    }

    /// Whether anything that came out of a letter or a log may be shown.
    pub(super) fn may_quote(&self) -> bool {
        self.renderer.masker.disclosure > Disclosure::None
    }

    /// Nothing, if it may quote the values of a letter that we do not hold.
    pub(super) fn error(&self) -> Option<&'a str> {
        let is_quotable = self.description.logged.as_ref().is_none_or(|logged| logged.is_quotable);
        self.description.error.as_deref().filter(|_| self.may_quote() && is_quotable)
    }

    /// What version 1 found in the log for one of the letters, when it opened the ticket.
    pub(super) fn researched_error(&self) -> Option<&'a str> {
        self.research()?.logged_error.as_deref().filter(|_| self.may_quote())
    }

    pub(super) fn other(&self, id: IncidentId) -> Option<Self> {
        self.renderer.incident_view(self.ledger, id)
    }

    pub(super) fn function(&self) -> Option<&'a ConsumerFunction> {
        self.description.consumer.as_ref()?.function.as_ref()
    }

    pub(super) fn log_group(&self) -> Option<&'a str> {
        self.description.consumer.as_ref()?.log_group.as_deref()
    }
}
