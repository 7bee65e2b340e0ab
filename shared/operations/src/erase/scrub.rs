//! The words of letters that are outside segments: in the ledger, and in the filters of jobs.

use std::collections::BTreeSet;

use dlo_model::{
    IncidentId,
    ledger::{
        Counts, LedgerDocument, List, Redaction, TicketState, Tickets,
        keys::{self, Folder, LedgerObject, Scope},
    },
};
use dlo_redrive::{JobList, Purpose, RedriveError};
use dlo_store::{StoreError, Version};
use dlo_sweep::QueueLock;

use super::{
    Removed,
    journal::{FilteredJob, Journal},
    work::Work,
};

impl Work<'_> {
    pub async fn scrub(
        &self,
        journal: &Journal,
        redaction: &Redaction,
        removed: &mut Removed,
    ) -> Result<(), RedriveError> {
        let work = async |lock: &mut QueueLock| {
            let first_revision = lock.redact(redaction).await?;
            let incidents = lock.counts().incidents.iter();
            let touched = incidents.filter(|(id, incident)| redaction.touches(**id, incident));
            // An incident that has left the ledger can still have a ticket.
            let ids = touched.map(|(id, _)| id).chain(redaction.incidents());
            Ok((first_revision, ids.copied().collect()))
        };
        let (first_revision, touched): (_, BTreeSet<_>) =
            self.locker.hold(self.queue, Purpose::Ledger, work).await?;

        self.scrub_tickets(redaction, &touched, removed).await?;
        self.scrub_list(redaction, &touched).await?;
        let mut stale = self.history.list(&keys::ledger(self.name().into())).await?;
        stale.retain(|version| self.is_stale_text(version, first_revision));
        stale.extend(self.history.older_versions(&keys::document(Scope::Stack, List::NAME)).await?);
        self.delete(&stale, removed).await?;
        self.scrub_jobs(journal, redaction, removed).await
    }

    /// Version 1 kept an error from the consumer's log beside each ticket.
    async fn scrub_tickets(
        &self,
        redaction: &Redaction,
        touched: &BTreeSet<IncidentId>,
        removed: &mut Removed,
    ) -> Result<(), StoreError> {
        let store = &self.locker.store;
        let tickets = store.read::<Tickets>(self.name()).await?.into_body().unwrap_or_default();
        let states = touched.iter().filter_map(|id| tickets.incidents.get(id));
        let own = states.flat_map(|state| state.claim.ticket.iter().chain(&state.earlier));
        removed.tickets.extend(own.map(|ticket| ticket.url.clone()));

        let must_go = |id: &IncidentId, state: &TicketState| {
            let error = state.research.logged_error.as_deref();
            error.is_some_and(|error| touched.contains(id) || redaction.is_in(error))
        };
        if !tickets.incidents.iter().any(|(id, state)| must_go(id, state)) {
            return Ok(());
        }
        let (lease, mut tickets) =
            store.wait_for_lease::<Tickets>(self.name(), &self.locker.for_next_turn()).await?;
        for (_, state) in tickets.incidents.iter_mut().filter(|(id, state)| must_go(id, state)) {
            state.research.logged_error = None;
        }
        lease.release(&tickets).await
    }

    /// A storm's list has titles, which can hold a value that splits incidents.
    async fn scrub_list(
        &self,
        redaction: &Redaction,
        touched: &BTreeSet<IncidentId>,
    ) -> Result<(), StoreError> {
        let store = &self.locker.store;
        let list = store.read::<List>(Scope::Stack).await?.into_body().unwrap_or_default();
        if !list.waiting.contains_key(self.name()) {
            return Ok(());
        }
        let (lease, mut list) =
            store.wait_for_lease::<List>(Scope::Stack, &self.locker.for_next_turn()).await?;
        for listed in list.waiting.get_mut(self.name()).into_iter().flatten() {
            if touched.contains(&listed.incident) || redaction.is_in(&listed.title) {
                listed.title = format!("{}: messages keep failing", self.name());
            }
        }
        lease.release(&list).await
    }

    /// Nothing can say what an older version holds without reading it, and there are thousands.
    /// Those of `counts.json` go because version 1 kept its samples there.
    fn is_stale_text(&self, version: &Version, first_revision: u64) -> bool {
        if let Some(object) = LedgerObject::of_key(self.name(), &version.key) {
            let is_replaced = !version.is_current || object.revision() < Some(first_revision);
            return is_replaced && matches!(object.folder, Folder::Titles | Folder::Evidence);
        }
        let is_document = |name| version.key == keys::document(self.name().into(), name);
        keys::is_damaged_copy(&version.key)
            || (!version.is_current && [Counts::NAME, Tickets::NAME].into_iter().any(is_document))
    }

    /// Whoever redrove a person's letters may well have chosen them by that person's address.
    async fn scrub_jobs(
        &self,
        journal: &Journal,
        redaction: &Redaction,
        removed: &mut Removed,
    ) -> Result<(), RedriveError> {
        let jobs = JobList::read(&self.locker.store, self.name()).await?.jobs;
        for (id, FilteredJob { entry, approval }) in &journal.filtered_jobs {
            let has_erased = approval.keys().any(|key| journal.erased.contains(&key));
            if !has_erased && !redaction.is_in_choice(&approval.choice) {
                continue;
            }
            // A job that is continued needs its filter, and would take more letters without it.
            if jobs.get(id).is_some_and(|job| job.end.is_none()) {
                removed.unfinished_jobs.push(*id);
            } else {
                self.locker.store.forget_filter_text(self.name(), *entry).await?;
            }
        }
        // These go by the listing, since a run that was killed here has left no filter to go by.
        let mut older = self.history.list(&keys::journal(self.name())).await?;
        older.retain(|version| !version.is_current && keys::action_number(&version.key).is_some());
        self.delete(&older, removed).await
    }
}
