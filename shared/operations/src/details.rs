//! An incident in full. Its JSON is that of `dlo show --json`.

use dlo_model::{
    IncidentId,
    ledger::{AlertState, Alerts, AppliedRule, Ledger, Severity},
    wording::{Delivery, Renderer},
};
use jiff::Timestamp;
use serde::Serialize;

use crate::IncidentSummary;

#[derive(Serialize)]
pub struct IncidentDetails<'l> {
    #[serde(flatten)]
    pub summary: IncidentSummary<'l>,
    pub rules: Vec<AppliedRule>,
    pub told: Told,
    pub page: Option<PageSummary>,
}

/// A sentence for each, which says why if it was not.
#[derive(Serialize)]
pub struct Told {
    pub ticket: String,
    pub chat: String,
    pub page: String,
}

#[derive(Serialize)]
pub struct PageSummary {
    pub state: AlertState,
    pub since: Timestamp,
    pub severity: Severity,
    pub is_in_storm: bool,
}

impl<'l> IncidentDetails<'l> {
    /// Nothing, if the ledger does not hold the incident.
    pub fn of(
        ledger: &'l Ledger,
        alerts: &Alerts,
        id: IncidentId,
        renderer: Renderer<'_>,
    ) -> Option<Self> {
        let Delivery { ticket, chat, page } = renderer.incident_view(ledger, id)?.delivery(alerts);
        Some(Self {
            summary: IncidentSummary::of(ledger, id, renderer)?,
            rules: ledger.counts.profile.rules.applied(),
            told: Told { ticket: ticket.plain(), chat: chat.plain(), page: page.plain() },
            page: alerts.incidents.get(&id).map(|alert| PageSummary {
                state: alert.state,
                since: alert.at,
                severity: alert.severity,
                is_in_storm: alert.storm.is_some(),
            }),
        })
    }
}
