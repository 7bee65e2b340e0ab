//! A consumer of the source queue that a test or a measure scripts.

use std::time::Duration;

use dlo_fake::Draft;
use dlo_model::{IncidentId, Letter, event::Event};
use dlo_store::no_incidents;
use jiff::SignedDuration;
use serde_json::json;
use tokio::time::sleep;

use super::deployment::Stack;

const POLL_INTERVAL: Duration = Duration::from_millis(200);

impl Stack {
    /// Runs `work` beside a consumer. It deletes a message unless `handle` gives an error, which it
    /// logs if the stack reads a log.
    pub async fn beside_consumer<T>(
        &self,
        mut handle: impl FnMut(&Letter) -> Result<(), &'static str>,
        work: impl Future<Output = T>,
    ) -> T {
        let consuming = async {
            loop {
                while self.consume_batch(&mut handle) > 0 {}
                sleep(POLL_INTERVAL).await;
            }
        };
        tokio::select! {
            biased;
            done = Box::pin(work) => done,
            never = consuming => never,
        }
    }

    fn consume_batch(&self, handle: &mut impl FnMut(&Letter) -> Result<(), &'static str>) -> usize {
        let batch = self.cloud.world().receive(&self.source, 10, None, false).unwrap();
        for received in &batch {
            match handle(&received.letter) {
                Ok(()) => {
                    self.cloud.world().delete(&self.source, vec![&received.receipt.0]).unwrap();
                }
                Err(error) if self.reads_log => {
                    self.log_failure(&received.letter.message_id, error, SignedDuration::ZERO);
                }
                Err(_) => {}
            }
        }
        batch.len()
    }

    /// Dead-letters so many numbered messages of one kind, sweeps, and returns the largest incident.
    /// On a FIFO queue they are one group.
    pub async fn open_incident(&self, kind: &str, letters: usize, error: &str) -> IncidentId {
        for number in 0..letters {
            let body = json!({"type": kind, "number": number}).to_string();
            let id =
                if self.dlq.is_fifo() { self.add_to_group(body) } else { self.add_letter(body) };
            if self.reads_log {
                self.log_failure(&id, error, SignedDuration::ZERO);
            }
        }
        self.sweep(Event::Everything).await.unwrap();
        self.deliver_nudges().await;
        let ledger = self.store().ledger(&self.dlq, no_incidents).await.unwrap().unwrap();
        ledger.counts.largest_first()[0].0
    }

    /// A FIFO letter must come by way of its source, which gives it a place in its group.
    fn add_to_group(&self, body: String) -> String {
        let mut world = self.cloud.world();
        let deduplication_id = Some(world.random.u64(..).to_string());
        let draft =
            Draft { body, group: Some("g".to_owned()), deduplication_id, ..Draft::default() };
        let id = world.enqueue(&self.source, draft).unwrap();
        while let Some(received) = world.receive(&self.source, 1, None, false).unwrap().pop() {
            world.hide(&self.source, vec![(&received.receipt.0, 0)]).unwrap();
        }
        id
    }
}
