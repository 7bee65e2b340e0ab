//! One queue's alerts, under their lease.
//!
//! An alert is recorded as pending, triggered, and recorded again. A crash in between repeats the
//! trigger with the same key, which joins the open alert. It is pending during a resolve too: if
//! that is not recorded and the incident returns, the alert may be closed and must be triggered.

use std::collections::BTreeMap;

use dlo_channels::pager::{Page, Pager};
use dlo_model::{
    IncidentId,
    document::Document,
    ledger::{
        Alert, AlertState, Alerts, Ledger, Severity, StormId, Storms, keys::Scope, plan::page::Due,
    },
};
use dlo_runtime::Deadline;
use dlo_store::Lease;

use crate::{Report, context::Context, error::Error};

pub(super) struct AlertReconciler<'a> {
    pub context: Context<'a>,
    pub calls: Deadline,
    pub pager: &'a dyn Pager,
    pub lease: Lease<Alerts>,
    pub ledger: Ledger,
    pub alerts: Alerts,
    pub report: &'a mut Report,
}

/// What the pager knows as one alert.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Incident(Severity, IncidentId),
    Storm(StormId),
}

impl AlertReconciler<'_> {
    /// `at_once` has the severity of each page that is due in any queue of this invocation.
    pub async fn work(mut self, due: &Due, at_once: &[Severity]) -> Result<(), Error> {
        let outcome = self.send_all(due, at_once).await;
        self.alerts.failure = outcome.as_ref().err().map(ToString::to_string);
        let released = self.lease.release(&self.alerts).await;
        outcome.and(released.map_err(Error::from))
    }

    async fn send_all(&mut self, due: &Due, at_once: &[Severity]) -> Result<(), Error> {
        let triggers: Vec<_> = due.triggers.iter().map(|(id, _)| *id).collect();
        self.leave_old_storms(&triggers).await?;
        self.open_alerts(&due.triggers, at_once).await?;
        let steps = [(&triggers, AlertState::Triggered), (&due.resolves, AlertState::Resolved)];
        let mut outcome = Ok(());
        for (ids, state) in steps {
            for (subject, ids) in self.by_subject(ids) {
                let sent = match state {
                    AlertState::Resolved => self.resolve(subject, &ids).await,
                    AlertState::Pending | AlertState::Triggered => {
                        self.trigger(subject, &ids).await
                    }
                };
                match sent {
                    Ok(()) => self.record(&ids, state).await?,
                    Err(error) if error.may_spare_the_next() => outcome = Err(error),
                    Err(error) => return Err(error),
                }
            }
        }
        outcome
    }

    /// A storm's alert is triggered only once, so an incident that returns needs a new place.
    async fn leave_old_storms(&mut self, triggers: &[IncidentId]) -> Result<(), Error> {
        let is_back = |id: &IncidentId| {
            self.alerts.incidents.get(id).is_some_and(|it| it.state == AlertState::Triggered)
        };
        let returned: Vec<_> = triggers.iter().copied().filter(is_back).collect();
        for (subject, ids) in self.by_subject(&returned) {
            if let Subject::Storm(_) = subject {
                self.resolve(subject, &ids).await?;
                self.alerts.incidents.retain(|id, _| !ids.contains(id));
            }
        }
        Ok(())
    }

    /// Decides for each incident whether it has an alert of its own, and records that as pending.
    async fn open_alerts(
        &mut self,
        triggers: &[(IncidentId, Severity)],
        at_once: &[Severity],
    ) -> Result<(), Error> {
        let (counts, now) = (&self.ledger.counts, self.calls.now());
        let is_open = |id| self.alerts.incidents.get(id).is_some_and(Alert::is_open);
        let new: Vec<_> = (triggers.iter().filter(|(id, _)| !is_open(id)))
            .filter_map(|(id, severity)| Some((*id, counts.incidents.get(id)?, *severity)))
            .collect();
        if new.is_empty() {
            return Ok(());
        }
        let mut opened = BTreeMap::new();
        let place = |storms: &mut Storms| {
            for &(id, incident, severity) in &new {
                let crowd = at_once.iter().filter(|other| **other == severity).count();
                let storm = storms.place(counts.queue_arn.name(), incident, severity, crowd, now);
                opened.insert(id, Alert::pending(severity, storm, now));
            }
            true
        };
        self.context.store.amend(Scope::Stack, &self.calls, place).await?;
        self.alerts.incidents.extend(opened);
        Ok(self.lease.save(&self.alerts).await?)
    }

    fn by_subject(&self, ids: &[IncidentId]) -> BTreeMap<Subject, Vec<IncidentId>> {
        let mut subjects = BTreeMap::<_, Vec<_>>::new();
        for id in ids {
            if let Some(alert) = self.alerts.incidents.get(id) {
                let own = Subject::Incident(alert.severity, *id);
                subjects.entry(alert.storm.map_or(own, Subject::Storm)).or_default().push(*id);
            }
        }
        subjects
    }

    async fn trigger(&mut self, subject: Subject, ids: &[IncidentId]) -> Result<(), Error> {
        let (store, renderer) = (self.context.store, self.context.renderer());
        match subject {
            Subject::Incident(severity, id) => {
                let Some(view) = renderer.incident_view(&self.ledger, id) else { return Ok(()) };
                self.page(subject, severity, &view.page()).await
            }
            Subject::Storm(id) => {
                let storms = store.read::<Storms>(Scope::Stack).await?;
                if storms.body().is_some_and(|storms| storms.is_triggered(id)) {
                    return Ok(());
                }
                self.page(subject, id.severity, &renderer.storm_page(&self.ledger, ids)).await?;
                let note = |storms: &mut Storms| storms.note_triggered(id);
                Ok(store.amend(Scope::Stack, &self.calls, note).await.map(drop)?)
            }
        }
    }

    async fn page(
        &mut self,
        subject: Subject,
        severity: Severity,
        document: &Document,
    ) -> Result<(), Error> {
        let (key, queue) = (&self.key(subject), &self.ledger.counts.queue_arn);
        self.pager.trigger(Page { key, severity, queue, document }, &self.calls).await?;
        self.report.paged += 1;
        Ok(())
    }

    async fn resolve(&mut self, subject: Subject, ids: &[IncidentId]) -> Result<(), Error> {
        for (_, alert) in self.alerts.incidents.iter_mut().filter(|(id, _)| ids.contains(id)) {
            alert.state = AlertState::Pending;
        }
        self.lease.save(&self.alerts).await?;
        if let Subject::Storm(storm) = subject
            && !self.leave(storm, ids).await?
        {
            return Ok(());
        }
        self.pager.resolve(&self.key(subject), &self.calls).await?;
        self.report.resolved += 1;
        Ok(())
    }

    /// Takes these incidents out of a storm. Returns whether they were its last, in any queue.
    async fn leave(&self, storm: StormId, ids: &[IncidentId]) -> Result<bool, Error> {
        let mut others = self.alerts.incidents.iter().filter(|(id, _)| !ids.contains(id));
        if others.any(|(_, alert)| alert.is_open() && alert.storm == Some(storm)) {
            return Ok(false);
        }
        let mut is_over = false;
        let leave = |storms: &mut Storms| {
            is_over = storms.leave(storm, self.ledger.counts.queue_arn.name());
            true
        };
        self.context.store.amend(Scope::Stack, &self.calls, leave).await?;
        Ok(is_over)
    }

    async fn record(&mut self, ids: &[IncidentId], state: AlertState) -> Result<(), Error> {
        self.alerts.record(&self.ledger, ids, state, self.calls.now());
        Ok(self.lease.save(&self.alerts).await?)
    }

    /// An incident's id differs between queues, and a bucket's name between stacks.
    fn key(&self, subject: Subject) -> String {
        match subject {
            Subject::Incident(_, id) => format!("dlo-{id}"),
            Subject::Storm(StormId { severity, began_at }) => {
                let bucket = self.context.store.bucket();
                format!("dlo-storm-{severity}-{bucket}-{}", began_at.as_millisecond())
            }
        }
    }
}
