//! Sending a marked letter, timing each hop, and cleaning up.

use std::time::Duration;

use dlo_model::{
    IncidentId, Letter, QueueArn, QueueRef,
    diagnosis::{DRILL_KIND, Diagnoser},
    ledger::AlertState,
};
use dlo_queue::Outgoing;
use dlo_redrive::{Filter, LetterSource, Operation, Outcome, Purpose, RedriveError, Request};
use dlo_store::no_incidents;
use dlo_sweep::QueueLock;
use serde::Serialize;
use serde_json::json;

use crate::{OperationError, Operator, Stack, lookup::open_queue, sweep_now::sweep_now};

const POLL: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loudness {
    /// It pages and mentions nobody, whatever the queue's rules say.
    Quiet,
    Paging,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FirstSweep {
    /// The drill then shows how long a real failure would take to be told.
    WhenItComes,
    /// The stack's function is invoked.
    Now,
}

pub struct Drill<'a> {
    /// By default the only one that the bucket serves, or that the stack names.
    pub queue: Option<QueueRef>,
    /// Nothing, if no stack is known to use the bucket.
    pub stack: Option<&'a Stack>,
    pub sweep: FirstSweep,
    pub loudness: Loudness,
    pub timeout: Duration,
}

#[derive(Debug, Serialize)]
pub struct DrillReport {
    pub incident: IncidentId,
    /// The archive, the ticket and chat, and the page if one was asked for.
    pub hops: Vec<Hop>,
    pub cleaned_up: bool,
    #[serde(skip)]
    pub was_interrupted: bool,
}

#[derive(Debug, Serialize)]
pub struct Hop {
    pub name: &'static str,
    /// Null until it is reached.
    pub seconds: Option<f64>,
    pub is_configured: bool,
}

impl Hop {
    pub fn is_awaited(&self) -> bool {
        self.is_configured && self.seconds.is_none()
    }
}

impl Operator {
    pub async fn drill(
        &self,
        drill: Drill<'_>,
        on_sent: impl FnOnce(IncidentId),
    ) -> Result<DrillReport, OperationError> {
        let queue = self.queue_to_drill(&drill).await?;
        let incident = self.send_drill(&queue, drill.loudness).await?;
        on_sent(incident);

        let sweep = async {
            match (drill.sweep, drill.stack.zip(self.lambda.as_ref())) {
                (FirstSweep::Now, Some((stack, lambda))) => {
                    sweep_now(lambda, stack, queue.name()).await
                }
                _ => Ok(()),
            }
        };
        let following = self.follow(&queue, incident, drill.loudness, drill.timeout);
        let hops = tokio::select! {
            hops = following => hops,
            Err(error) = sweep => Err(error),
        };
        let was_interrupted = self.locker.progress.resume();
        let cleaned_up = self.clean_up(queue, incident).await?;
        Ok(DrillReport { incident, hops: hops?, cleaned_up, was_interrupted })
    }

    async fn queue_to_drill(&self, drill: &Drill<'_>) -> Result<QueueArn, OperationError> {
        let mut known = Vec::from_iter(drill.queue.clone());
        if known.is_empty() {
            known.extend(self.viewer.store.queues().await?.into_iter().map(QueueRef::Name));
        }
        // A queue that has always been empty has no ledger.
        if known.is_empty() {
            known.extend(drill.stack.iter().flat_map(|stack| stack.named_queues()));
        }
        let [given] = &known[..] else { return Err(OperationError::NoQueueToDrill) };
        let queue = self.queue(given).await?;
        if let Some(stack) = drill.stack {
            let tags = self.viewer.queues.tags(given).await;
            if tags.is_ok_and(|tags| !stack.watches(queue.name(), &tags)) {
                let (stack, queue) = (stack.name.clone(), queue.name().clone());
                return Err(OperationError::NotWatched { stack, queue });
            }
        }
        Ok(queue)
    }

    async fn send_drill(
        &self,
        arn: &QueueArn,
        loudness: Loudness,
    ) -> Result<IncidentId, OperationError> {
        let (queue, _) = open_queue(&self.viewer.queues, &QueueRef::Arn(arn.clone())).await?;
        let mark = format!("dlo-drill-{}", self.viewer.deadline.run_id());
        let body = json!({"type": DRILL_KIND, "drill_id": mark}).to_string();
        let letter = Letter { body, ..Letter::default() };
        let id = IncidentId::new(arn, &Diagnoser::default().diagnose(&letter, arn).fingerprint);

        // Anyone can send a letter like this one, so the ledger says which are drills.
        let register = async |lock: &mut QueueLock| {
            let counts = &mut lock.ledger.writer.counts;
            counts.drills.insert(id, self.viewer.deadline.now());
            counts.paging_drills.extend((loudness == Loudness::Paging).then_some(id));
            Ok(())
        };
        self.locker.hold(arn, Purpose::Ledger, register).await?;

        let group = arn.name().is_fifo().then_some(mark.as_str());
        let deduplication_id = group.map(str::to_owned);
        let message =
            Outgoing { body: &letter.body, group, deduplication_id, ..Outgoing::default() };
        match queue.send(&[message]).await?.pop() {
            Some(Ok(_)) => Ok(id),
            Some(Err(error)) => Err(OperationError::DrillRefused(error.code)),
            None => Err(OperationError::DrillRefused("it gave no answer".to_owned())),
        }
    }

    async fn follow(
        &self,
        queue: &QueueArn,
        id: IncidentId,
        loudness: Loudness,
        timeout: Duration,
    ) -> Result<Vec<Hop>, OperationError> {
        let waiting = self.viewer.deadline.at_most(timeout);
        let sent_at = waiting.now();
        let page = (loudness == Loudness::Paging).then_some("page");
        let names = ["archive", "ticket", "chat"].into_iter().chain(page);
        let mut hops: Vec<_> =
            names.map(|name| Hop { name, seconds: None, is_configured: true }).collect();
        while hops.iter().any(Hop::is_awaited)
            && !waiting.remaining().is_zero()
            && !self.locker.progress.is_stopped()
        {
            tokio::time::sleep(POLL).await;
            let ledger = self.viewer.store.ledger(queue.name(), no_incidents).await?;
            // Until its first sweep, a ledger does not say what the stack has been given.
            let Some(ledger) = ledger.filter(|it| it.counts.last_sweep.is_some()) else { continue };
            let profile = &ledger.counts.profile;
            let states = [
                (ledger.counts.incidents.contains_key(&id), true),
                (ledger.tickets.ticket(id).is_some(), profile.ticket_queue_url.is_some()),
                (ledger.chat.incidents.contains_key(&id), profile.has_chat()),
                (
                    loudness == Loudness::Paging && self.was_paged(queue, id).await?,
                    profile.has_pager(),
                ),
            ];
            for (hop, (is_reached, is_configured)) in hops.iter_mut().zip(states) {
                hop.is_configured = is_configured || is_reached;
                if is_reached {
                    hop.seconds.get_or_insert(waiting.now().duration_since(sent_at).as_secs_f64());
                }
            }
        }
        Ok(hops)
    }

    async fn was_paged(&self, queue: &QueueArn, id: IncidentId) -> Result<bool, OperationError> {
        let alerts = self.viewer.alerts(queue.name()).await?;
        Ok(alerts.incidents.get(&id).is_some_and(|alert| alert.state != AlertState::Pending))
    }

    /// Returns whether the letter could be reached.
    async fn clean_up(&self, queue: QueueArn, id: IncidentId) -> Result<bool, OperationError> {
        let request = Request {
            operation: Operation::Discard,
            source: LetterSource::Open,
            filter: Filter { incidents: vec![id.to_string()], ..Filter::default() },
            limit: Some(1),
        };
        let mut outcome = Outcome::default();
        match self.redriver(queue, request).run(|_| {}, &mut outcome).await {
            Ok(()) | Err(RedriveError::Lookup(_)) => Ok(outcome.discarded == 1),
            Err(error) => Err(error.into()),
        }
    }
}
