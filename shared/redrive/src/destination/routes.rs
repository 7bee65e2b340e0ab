//! Where each letter goes.

use std::{collections::BTreeMap, time::Duration};

use dlo_model::{Depth, QueueArn, QueueFacts, QueueRef, Record, diagnosis};

use super::{Destination, Directory};
use crate::{RedriveError, check};

/// On top of every attempt's visibility timeout, for the consumer to poll and SQS to move it.
const RETRY_MARGIN: Duration = Duration::from_secs(20);

/// The destinations that have been found so far.
#[derive(Clone, Default)]
pub struct Routes(BTreeMap<QueueArn, Destination>);

impl Routes {
    /// For a letter that has been [added](Self::add).
    pub fn of(&self, record: &Record<'_>, to: Option<&Destination>) -> Option<&Destination> {
        self.0.get(&address(record, to)?)
    }

    /// Finds the letter's destination, and checks that it would take it.
    pub async fn add(
        &mut self,
        record: &Record<'_>,
        to: Option<&Destination>,
        directory: &Directory,
    ) -> Result<String, RedriveError> {
        let letter = || format!("letter {} of incident {}", record.message_id, record.incident_id);
        let Some(arn) = address(record, to) else {
            // Whoever sent the letter wrote that name, so it is offered and never used.
            return Err(match diagnosis::failed_queue(&record.letter()) {
                Some(named) => RedriveError::OnlyNamedSource { letter: letter(), named },
                None => RedriveError::NoSourceQueue { letter: letter() },
            });
        };
        if arn.as_str() == record.queue_arn {
            return Err(RedriveError::DestinationIsOrigin);
        }
        if !self.0.contains_key(&arn) {
            let destination = match to {
                Some(to) => to.clone(),
                None => match directory.queues.open(&QueueRef::Arn(arn.clone())).await {
                    Ok((queue, facts)) => Destination { queue, facts },
                    Err(error) => {
                        return Err(RedriveError::UnusableSourceQueue { letter: letter(), error });
                    }
                },
            };
            self.0.insert(arn.clone(), destination);
        }
        match check::unfit(record, &self.0[&arn].facts) {
            Some(why) => {
                Err(RedriveError::Unfit { letter: letter(), destination: arn.name().clone(), why })
            }
            None => Ok(arn.to_string()),
        }
    }

    /// The longest that a letter can take to be dead-lettered again.
    pub fn retry_cycle(&self) -> Duration {
        let in_full = |Destination { facts, .. }: &Destination| {
            let attempts = facts.redrive_policy.as_ref().map_or(0, |it| it.max_receive_count);
            facts.visibility_timeout.unsigned_abs() * attempts + RETRY_MARGIN
        };
        self.0.values().map(in_full).max().unwrap_or_default()
    }

    /// What waits at the destinations now. Nothing, unless they are all queues.
    pub async fn backlog(&self) -> Result<Option<Depth>, RedriveError> {
        let mut total = Depth::default();
        for destination in self.0.values() {
            let depth = destination.queue.facts().await?.depth;
            total.visible += depth.visible;
            total.in_flight += depth.in_flight;
            total.delayed += depth.delayed;
        }
        Ok(Some(total))
    }

    /// The destinations that are queues.
    pub fn queues(&self) -> impl Iterator<Item = &QueueFacts> {
        self.0.values().map(|destination| &destination.facts)
    }

    /// Whether every letter that fails again is dead-lettered into `queue`.
    pub fn all_lead_back_to(&self, queue: &QueueArn) -> bool {
        self.0.values().all(|destination| {
            let policy = destination.facts.redrive_policy.as_ref();
            policy.is_some_and(|policy| policy.dead_letter_queue == *queue)
        })
    }
}

fn address(record: &Record<'_>, to: Option<&Destination>) -> Option<QueueArn> {
    match to {
        Some(to) => Some(to.facts.arn.clone()),
        None => record.source_queue_arn.as_ref()?.parse().ok(),
    }
}
