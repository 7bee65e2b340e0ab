//! An incident as it is listed. Its JSON is that of `dlo incidents --json`.

use std::cmp::Reverse;

use dlo_model::{
    IncidentId, QueueArn, Safe,
    ledger::{Hold, Incident, IncidentBasis, JobId, Ledger},
    wording::Renderer,
};
use jiff::Timestamp;
use serde::Serialize;

/// `kind` and `error` are not masked. The error has paths in place of the letters' own values.
#[derive(Serialize)]
pub struct IncidentSummary<'l> {
    #[serde(skip)]
    pub ledger: &'l Ledger,
    #[serde(skip)]
    pub incident: &'l Incident,
    /// The profile and Region, when several are read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    pub id: IncidentId,
    pub title: String,
    pub queue_arn: &'l QueueArn,
    pub source_queue_arn: Option<&'l QueueArn>,
    pub kind: Option<&'l str>,
    pub error: Option<&'l str>,
    pub cause_seen: u64,
    pub cause_inferred: u64,
    /// The incident that this one's id is an alias of.
    pub merged_into: Option<IncidentId>,
    /// The incident that had letters of this shape before their cause was found.
    pub earlier_incident: Option<IncidentId>,
    pub letters: u64,
    pub open: u64,
    pub in_queue: u64,
    pub redriven: u64,
    /// Earlier attempts of letters that came back. They are not among `letters`.
    pub returned: u64,
    pub discarded: u64,
    pub left: u64,
    pub aged: u64,
    pub erased: u64,
    pub first_sent_at: Timestamp,
    pub last_sent_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub ticket: Option<TicketSummary<'l>>,
    pub mute: Option<MuteSummary<'l>>,
    /// The rule that keeps it from tickets, chat and the pager.
    pub held_by: Option<Hold>,
    pub handlings: Vec<HandlingSummary<'l>>,
}

#[derive(Serialize)]
pub struct TicketSummary<'l> {
    pub key: &'l str,
    pub url: &'l str,
}

#[derive(Serialize)]
pub struct MuteSummary<'l> {
    pub by: &'l str,
    pub at: Timestamp,
    pub until: Option<Timestamp>,
}

#[derive(Serialize)]
pub struct HandlingSummary<'l> {
    pub by: &'l str,
    pub at: Timestamp,
    pub letters: u64,
    pub redriven_to: Option<&'l str>,
    pub job: Option<JobId>,
    pub came_back: u64,
}

impl<'l> IncidentSummary<'l> {
    /// Most open letters first.
    pub fn all(ledgers: &'l [Ledger], renderer: Renderer<'_>) -> Vec<Self> {
        let of_ledger = |ledger: &'l Ledger| {
            let titles = renderer.titles(ledger).into_iter();
            titles.filter_map(move |(id, title)| Self::titled(ledger, id, &title, renderer.now))
        };
        let mut all: Vec<_> = ledgers.iter().flat_map(of_ledger).collect();
        // Letters only pass through it, and an empty one is nothing that happened.
        all.retain(|it| it.incident.basis != IncidentBasis::Awaited || it.letters > 0);
        Self::sort(&mut all);
        all
    }

    pub fn sort(all: &mut [Self]) {
        all.sort_by_key(|summary| Reverse((summary.open, summary.letters)));
    }

    /// Nothing, if the ledger does not hold the incident.
    pub fn of(ledger: &'l Ledger, id: IncidentId, renderer: Renderer<'_>) -> Option<Self> {
        Self::titled(ledger, id, &renderer.incident_view(ledger, id)?.title(), renderer.now)
    }

    fn titled(ledger: &'l Ledger, id: IncidentId, title: &Safe, now: Timestamp) -> Option<Self> {
        let incident = ledger.counts.incidents.get(&id)?;
        let description = ledger.details.descriptions.get(&id)?;
        let handlings = incident.handlings.iter().map(|handling| HandlingSummary {
            by: &handling.by,
            at: handling.at,
            letters: handling.letters,
            redriven_to: handling.redriven_to.as_deref(),
            job: handling.job,
            came_back: handling.returns.total(),
        });
        Some(Self {
            ledger,
            incident,
            place: None,
            id,
            title: title.to_string(),
            queue_arn: &ledger.counts.queue_arn,
            source_queue_arn: description.source_queue_arn.as_ref(),
            kind: description.kind.as_deref(),
            error: description.error.as_deref(),
            cause_seen: incident.seen,
            cause_inferred: incident.inferred,
            merged_into: incident.merged_into,
            earlier_incident: description.earlier,
            letters: incident.letters,
            open: incident.open(),
            in_queue: incident.kept,
            redriven: incident.redriven,
            returned: incident.returned,
            discarded: incident.discarded,
            left: incident.left,
            aged: incident.aged,
            erased: incident.erased,
            first_sent_at: incident.first_sent_at,
            last_sent_at: incident.last_sent_at,
            expires_at: incident.expires_at(ledger.counts.retention),
            ticket: ledger
                .tickets
                .ticket(id)
                .map(|it| TicketSummary { key: &it.key, url: &it.url }),
            mute: (incident.mute_at(now)).map(|mute| MuteSummary {
                by: &mute.by,
                at: mute.at,
                until: mute.until,
            }),
            held_by: ledger.hold(id, now),
            handlings: handlings.collect(),
        })
    }
}
