//! Where each letter goes.

use std::{collections::BTreeMap, time::Duration};

use dlo_model::{QueueArn, QueueRef, Record, diagnosis};
use dlo_queue::Queues;

use crate::{Canary, Destination, RedriveError, RedriveOptions, check};

/// On top of every attempt's visibility timeout, for the consumer to poll and SQS to move it.
const CANARY_MARGIN: Duration = Duration::from_secs(20);

/// The destinations that have been found so far.
#[derive(Clone, Default)]
pub struct Routes(BTreeMap<QueueArn, Destination>);

impl Routes {
    /// For a letter that has been [added](Self::add).
    pub fn of(&self, record: &Record<'_>, options: &RedriveOptions) -> Option<&Destination> {
        self.0.get(&address(record, options)?)
    }

    /// Finds the letter's destination, and checks that it would take it.
    pub async fn add(
        &mut self,
        record: &Record<'_>,
        options: &RedriveOptions,
        queues: &Queues,
    ) -> Result<QueueArn, RedriveError> {
        let letter = || format!("letter {} of incident {}", record.message_id, record.incident_id);
        let Some(arn) = address(record, options) else {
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
            let destination = match &options.to {
                Some(to) => to.clone(),
                None => match queues.open(&QueueRef::Arn(arn.clone())).await {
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
            None => Ok(arn),
        }
    }

    /// Nothing, when there is no canary.
    pub fn canary_wait(&self, canary: Canary) -> Option<Duration> {
        let in_full = |Destination { facts, .. }: &Destination| {
            let attempts = facts.redrive_policy.as_ref().map_or(0, |it| it.max_receive_count);
            facts.visibility_timeout.unsigned_abs() * attempts + CANARY_MARGIN
        };
        match canary {
            Canary::Skip => None,
            Canary::Wait(wait) => Some(wait),
            Canary::WaitInFull => self.0.values().map(in_full).max(),
        }
    }

    /// Whether every letter that fails again is dead-lettered into `queue`.
    pub fn all_lead_back_to(&self, queue: &QueueArn) -> bool {
        self.0.values().all(|destination| {
            let policy = destination.facts.redrive_policy.as_ref();
            policy.is_some_and(|policy| policy.dead_letter_queue == *queue)
        })
    }
}

fn address(record: &Record<'_>, options: &RedriveOptions) -> Option<QueueArn> {
    match &options.to {
        Some(to) => Some(to.facts.arn.clone()),
        None => record.source_queue_arn.as_ref()?.parse().ok(),
    }
}
