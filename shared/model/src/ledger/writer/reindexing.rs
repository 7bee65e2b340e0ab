//! The changes that a migration or a rebuild makes. They leave the counts alone until the end.

use jiff::Timestamp;

use super::LedgerWriter;
use crate::{
    Mode,
    ledger::{
        Action, CauseSource, Counts, Details, Filing, IndexEntry, PageNumber, Recount, Reindex,
        ReindexKind, Survey,
    },
};

impl LedgerWriter {
    /// An empty ledger in place of `old`, to be filled from the segments and from these pages.
    pub fn for_rebuild(
        old: &Counts,
        mode: Option<Mode>,
        seen_pages: Vec<String>,
        index_pages: Vec<String>,
        titles: Option<String>,
    ) -> Self {
        let kind = ReindexKind::Rebuild { mode };
        let counts = Counts {
            profile: old.profile.clone(),
            drills: old.drills.clone(),
            paging_drills: old.paging_drills.clone(),
            last_sweep: old.last_sweep.clone(),
            needs_sweep: true,
            reindex: Some(Reindex {
                kind,
                seen_pages,
                index_pages,
                titles,
                last_segment: None,
                done_through: None,
            }),
            ..Counts::new(old.queue_arn.clone(), old.retention)
        };
        Self::new(counts, Details::default())
    }

    pub fn insert_uncounted(&mut self, entry: IndexEntry) {
        self.expect_return(&entry);
        self.index.insert(entry.key(), entry);
    }

    /// For a letter that has lost its segment, and that a rebuild has therefore not restored.
    pub fn insert_without_segment(&mut self, mut entry: IndexEntry) {
        if self.counts.is_being_rebuilt() {
            self.restore_without_record(&mut entry);
        }
        self.insert_uncounted(entry);
    }

    /// Settles each entry of a loaded page, and adds it to `recount`.
    pub fn settle_page(
        &mut self,
        number: PageNumber,
        survey: &Survey<'_>,
        recount: &mut Recount,
        now: Timestamp,
    ) {
        let awaited = self.incident_of(&Filing::awaited(&self.counts.queue_arn));
        let changes = self.index.edit_page(number, |entry| {
            let mut settled = survey.settle(entry, &self.counts, now);
            // The journal and a second copy name a letter's incident, and not why it is there. With
            // any other cause it would never be looked up, and so never be told of.
            if settled.incident_id == awaited && !settled.is_erased() {
                settled.cause = CauseSource::Awaited;
            }
            recount.add(&settled, &self.counts);
            Some(settled)
        });
        for (_, settled) in changes {
            self.expect_return(&settled);
        }
    }

    pub fn finish_reindex(&mut self, journal: &[(u64, Action)], recount: Recount, now: Timestamp) {
        let was_rebuild = self.counts.is_being_rebuilt();
        self.counts.reindex = None;
        recount.apply(&mut self.counts);
        for (number, action) in journal {
            if *number > self.counts.actions {
                self.apply_to_incidents(*number, action);
            }
        }
        if was_rebuild {
            self.forget_outcomes();
            // These had left the ledger, or were about to, and must not be announced as new.
            self.retire(|incident| Some(incident.last_archived_at), now);
        }
        if self.counts.incidents.values().any(|it| it.is_catch_all() && it.open() > 0) {
            self.counts.refile_at.get_or_insert(now);
        }
    }
}
