//! The objects that one commit stores.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::LedgerWriter;
use crate::{
    IncidentId,
    ledger::{
        Catalog, Counts, EvidenceBundle, Incident, IndexEntry, OldestOpen, PageNumber, PageSummary,
        Pages, Titles,
    },
};

/// With more than these in the counts, they are moved out into a new catalog or new titles.
const PAGE_CHANGES_IN_COUNTS: usize = 16;
const FINISHED_INCIDENTS_IN_COUNTS: usize = 32;

/// New objects, each with its name, and the counts that name them. Those are written last.
pub struct Commit {
    pub pages: Vec<(String, Vec<IndexEntry>)>,
    pub catalog: Option<(String, Catalog)>,
    pub titles: Option<(String, Titles)>,
    pub evidence: Option<(String, EvidenceBundle)>,
    pub counts: Counts,
}

impl LedgerWriter {
    /// Everything that has changed since the last call. No earlier name may start with `stem`.
    pub fn prepare_commit(&mut self, stem: &str, now: Timestamp) -> Commit {
        let mut serial = 0;
        let next_name = || {
            serial += 1;
            format!("{stem}-{serial}.jsonl.gz")
        };
        let pages = self.index.write(next_name, now);
        // While the index is being written, its pages do not have every open letter.
        if self.counts.reindex.is_none() {
            self.refresh_oldest_open();
            self.refresh_lookups(now);
        }
        self.apply_rules(now);
        let name = format!("{stem}.json.gz");
        let catalog = self.new_catalog(&name).map(|it| (name.clone(), it));
        let evidence = self.new_evidence(&name).map(|it| (name.clone(), it));
        let titles = self.new_titles(&name).map(|it| (name, it));
        let incidents = self.incidents_not_in_titles().map(|(id, it)| (*id, it.clone())).collect();

        // The finished incidents can be thousands, and are not copied.
        let all = std::mem::replace(&mut self.counts.incidents, incidents);
        let counts = self.counts.clone();
        self.counts.incidents = all;
        Commit { pages, catalog, titles, evidence, counts }
    }

    /// Whoever decides what is due may have only the counts, which do not say an incident's kind.
    pub(crate) fn apply_rules(&mut self, now: Timestamp) {
        let Counts { incidents, profile, .. } = &mut self.counts;
        for (id, incident) in incidents {
            let hold = profile.rules.hold_for(*id, incident, self.details.descriptions.get(id));
            if incident.hold.is_some() && hold.is_none() {
                incident.released_at = Some(now);
            }
            incident.hold = hold;
        }
    }

    fn refresh_oldest_open(&mut self) {
        let mut oldest = BTreeMap::<_, OldestOpen>::new();
        for (id, open) in self.index.pages.values().flat_map(|page| &page.open) {
            oldest.entry(id).or_default().include(*open);
        }
        for (id, incident) in &mut self.counts.incidents {
            let open = oldest.get(id).copied().unwrap_or_default();
            incident.oldest_kept_sent_at = open.kept;
            incident.oldest_drained_sent_at = open.drained;
        }
    }

    fn refresh_lookups(&mut self, now: Timestamp) {
        let (lookups, pages) = (&mut self.counts.lookups, &self.index.pages);
        lookups.awaited = pages.values().map(|page| page.awaited as u64).sum();
        lookups.unconfirmed = pages.values().map(|page| page.unconfirmed as u64).sum();
        lookups.waiting_since = (lookups.awaited > 0).then(|| lookups.waiting_since.unwrap_or(now));
    }

    fn new_catalog(&mut self, name: &str) -> Option<Catalog> {
        self.counts.page_changes = changes(&self.stored_catalog, &self.index.pages);
        if self.counts.page_changes.len() <= PAGE_CHANGES_IN_COUNTS {
            return None;
        }
        self.counts.page_changes.clear();
        self.counts.catalog = Some(name.to_owned());
        self.stored_catalog = self.index.pages.clone();
        Some(Catalog { v: Catalog::VERSION, pages: self.index.pages.clone() })
    }

    fn new_evidence(&mut self, name: &str) -> Option<EvidenceBundle> {
        let mut incidents = BTreeMap::new();
        for id in std::mem::take(&mut self.unsaved.evidence) {
            if let Some((incident, evidence)) =
                self.counts.incidents.get_mut(&id).zip(self.details.evidence.get(&id))
            {
                incident.evidence = Some(name.to_owned());
                incidents.insert(id, evidence.clone());
            }
        }
        (!incidents.is_empty()).then_some(EvidenceBundle { v: EvidenceBundle::VERSION, incidents })
    }

    fn new_titles(&mut self, name: &str) -> Option<Titles> {
        let finished_in_counts =
            self.incidents_not_in_titles().filter(|(_, it)| it.finished_at.is_some()).count();
        if !self.unsaved.descriptions && finished_in_counts <= FINISHED_INCIDENTS_IN_COUNTS {
            return None;
        }
        self.unsaved.descriptions = false;
        let finished = self.counts.incidents.iter().filter(|(_, it)| it.finished_at.is_some());
        self.stored_finished = finished.map(|(id, incident)| (*id, incident.clone())).collect();
        self.counts.titles = (!self.counts.incidents.is_empty()).then(|| name.to_owned());
        self.counts.titles.is_some().then(|| Titles {
            v: Titles::VERSION,
            descriptions: self.details.descriptions.clone(),
            finished: self.stored_finished.clone(),
        })
    }

    fn incidents_not_in_titles(&self) -> impl Iterator<Item = (&IncidentId, &Incident)> {
        let differs = |(id, incident): &(&_, &_)| self.stored_finished.get(id) != Some(incident);
        self.counts.incidents.iter().filter(differs)
    }
}

fn changes(before: &Pages, after: &Pages) -> BTreeMap<PageNumber, Option<PageSummary>> {
    let gone = before.keys().filter(|number| !after.contains_key(number));
    let changed = after.iter().filter(|(number, page)| before.get(number) != Some(page));
    let changed = changed.map(|(number, page)| (*number, Some(page.clone())));
    gone.map(|number| (*number, None)).chain(changed).collect()
}
