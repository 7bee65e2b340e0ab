//! Silencing a known failure.

use dlo_model::{IncidentId, QueueArn, QueueRef, ledger::ActionKind};
use dlo_redrive::Purpose;
use dlo_sweep::QueueLock;
use jiff::Timestamp;

use crate::{OperationError, Operator};

pub struct Muted {
    pub incident: IncidentId,
    /// The incident's busiest hour so far. Chat is still notified if the rate rises tenfold.
    pub per_hour: u64,
}

impl Operator {
    /// With no `until`, it lasts until the incident is unmuted.
    pub async fn mute(
        &self,
        given: &str,
        only: Option<&QueueRef>,
        until: Option<Timestamp>,
    ) -> Result<Muted, OperationError> {
        let (ledger, incident) = self.viewer.incident(given, only).await?;
        let per_hour = ledger.counts.incidents[&incident].arrivals.busiest_hour();
        self.record(&ledger.counts.queue_arn, ActionKind::Mute { incident, until, per_hour })
            .await?;
        Ok(Muted { incident, per_hour })
    }

    pub async fn unmute(
        &self,
        given: &str,
        only: Option<&QueueRef>,
    ) -> Result<IncidentId, OperationError> {
        let (ledger, incident) = self.viewer.incident(given, only).await?;
        self.record(&ledger.counts.queue_arn, ActionKind::Unmute { incident }).await?;
        Ok(incident)
    }

    async fn record(&self, queue: &QueueArn, action: ActionKind) -> Result<(), OperationError> {
        self.check_may_write(queue).await?;
        let work =
            async |lock: &mut QueueLock| Ok(lock.record(&self.locker.person, None, action).await?);
        Ok(self.locker.hold(queue, Purpose::Ledger, work).await?)
    }
}
