//! Looking for the text outside segments, where it can outlive the letter that it came from.

use std::collections::BTreeSet;

use dlo_model::ledger::{
    Counts, LedgerDocument, List, Redaction, Tickets,
    keys::{self, Folder, LedgerObject, Scope},
};
use dlo_store::StoreError;

use super::{journal::Journal, work::Work};

impl Work<'_> {
    /// The keys of the current objects that have it.
    pub async fn mentions(&self, journal: &Journal) -> Result<BTreeSet<String>, StoreError> {
        let (redaction, store) = (self.redaction(), &self.locker.store);
        let mut found = BTreeSet::new();
        if !redaction.has_text() {
            return Ok(found);
        }
        for object in store.ledger_objects(self.name()).await? {
            let has_text = match self.is_in_object(&redaction, &object).await {
                // A sweep has replaced it since it was listed.
                Err(error) if error.is_damage() => false,
                read => read?,
            };
            found.extend(has_text.then(|| object.key(self.name())));
        }
        let counts = keys::document(self.name().into(), Counts::NAME);
        for copy in self.history.list(&keys::damaged_copy(&counts, "")).await? {
            let bytes = self.history.read(&copy).await?.unwrap_or_default();
            found.extend(redaction.is_in(&String::from_utf8_lossy(&bytes)).then_some(copy.key));
        }

        let tickets = store.read::<Tickets>(self.name()).await?.into_body().unwrap_or_default();
        let mut errors = tickets.incidents.values().flat_map(|state| &state.research.logged_error);
        if errors.any(|error| redaction.is_in(error)) {
            found.insert(keys::document(self.name().into(), Tickets::NAME));
        }
        let list = store.read::<List>(Scope::Stack).await?.into_body().unwrap_or_default();
        if list.waiting.get(self.name()).into_iter().flatten().any(|it| redaction.is_in(&it.title))
        {
            found.insert(keys::document(Scope::Stack, List::NAME));
        }
        let jobs = journal.filtered_jobs.values();
        let jobs = jobs.filter(|job| redaction.is_in_choice(&job.approval.choice));
        found.extend(jobs.map(|job| keys::action(self.name(), job.entry)));
        Ok(found)
    }

    async fn is_in_object(
        &self,
        redaction: &Redaction,
        LedgerObject { folder, name }: &LedgerObject,
    ) -> Result<bool, StoreError> {
        let store = &self.locker.store;
        Ok(match folder {
            Folder::Titles => {
                let titles = store.titles_named(self.name(), name).await?;
                titles.descriptions.values().any(|it| redaction.is_in_description(it))
            }
            Folder::Evidence => {
                let bundle = store.evidence_bundle(self.name(), name).await?;
                bundle.incidents.values().any(|evidence| redaction.is_in_evidence(evidence))
            }
            Folder::Index | Folder::Catalog | Folder::Seen => false,
        })
    }
}
