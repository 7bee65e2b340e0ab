//! Writing a ledger's titles and evidence again, without what erased letters put there.

use dlo_model::ledger::Redaction;
use dlo_store::StoreError;

use crate::QueueLock;

/// A bundle is read whole for any one of its incidents, so it must not have them all.
const INCIDENTS_PER_BUNDLE: usize = 64;

impl QueueLock {
    /// Returns the first revision that it wrote. No titles or evidence from before are in use.
    pub async fn redact(&mut self, redaction: &Redaction) -> Result<u64, StoreError> {
        let first_revision = self.committer.lease.next_revision();
        self.ledger.writer.redact_descriptions(redaction);
        let ids: Vec<_> = self.counts().incidents.keys().copied().collect();
        for ids in ids.chunks(INCIDENTS_PER_BUNDLE) {
            let writer = &self.ledger.writer;
            let bundles = writer.counts.bundles_needed(&writer.details, ids.iter().copied());
            self.ledger.load_evidence(bundles).await?;
            for id in ids {
                self.ledger.writer.redact_evidence(*id, redaction);
            }
            self.commit().await?;
        }
        Ok(first_revision)
    }
}
