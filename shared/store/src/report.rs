//! Reading a report from the index. `dlo report` and the weekly review in chat both come here.

use dlo_model::ledger::{
    Ledger,
    report::{Period, QueueReport, Tally},
};
use jiff::Timestamp;

use crate::{IndexReader, StoreError};

impl IndexReader {
    /// It reads every page, since earlier letters tell a new cause from one that is back.
    pub async fn report(
        &mut self,
        ledger: &Ledger,
        period: Period,
        now: Timestamp,
    ) -> Result<QueueReport, StoreError> {
        let pages = self.summarise(|page| Tally::of(page, &ledger.counts, period, now)).await?;
        Ok(QueueReport::new(ledger, pages.into_iter().sum(), period))
    }
}
