//! Where each letter goes.

use std::{borrow::Cow, collections::BTreeMap, time::Duration};

use dlo_model::{
    Depth, QueueArn, QueueFacts, QueueRef, Record,
    diagnosis::{self, Clue, Diagnoser},
    origin::Origin,
};

use super::{
    directory::Directory,
    endpoint::{Destination, Endpoint},
    form::Form,
    no_route::NoRoute,
    route::{Failure, Route, origin_of},
};
use crate::{RedriveError, check};

/// The routes that have been found so far, by origin. One that a person named is under `None`.
#[derive(Clone, Default)]
pub struct Routes(BTreeMap<Option<Origin>, Route>);

impl Routes {
    /// For a letter that has been [added](Self::add).
    pub fn of(&self, record: &Record<'_>, to: Option<&Destination>) -> Option<&Route> {
        self.0.get(&to.is_none().then(|| origin_of(record)))
    }

    /// Finds the letter's destination, and checks that it would take it. Returns its ARN.
    pub async fn add(
        &mut self,
        record: &Record<'_>,
        to: Option<&Destination>,
        directory: &Directory,
    ) -> Result<String, RedriveError> {
        let Ok(from) = record.queue_arn.parse::<QueueArn>() else {
            return Err(RedriveError::NoSourceQueue { letter: describe(record) });
        };
        if is_stream_position(record, &from) {
            return Err(RedriveError::NoPayload { letter: describe(record) });
        }
        let origin = to.is_none().then(|| origin_of(record));
        // Whoever sent the letter wrote that name, so it is offered and never used.
        if origin == Some(Origin::Unknown)
            && let Some(named) = diagnosis::failed_queue(&record.letter())
        {
            return Err(RedriveError::OnlyNamedSource { letter: describe(record), named });
        }
        if !self.0.contains_key(&origin) {
            let route = match to {
                Some(to) => Route::named(to.clone(), &from),
                None => Box::pin(find(record, &from, directory)).await?,
            };
            self.0.insert(origin.clone(), route);
        }
        let route = &self.0[&origin];
        let destination = &route.destination;
        if destination.arn() == from.as_str() {
            return Err(RedriveError::DestinationIsOrigin);
        }
        let objection = match (route.message(record), &destination.0) {
            // What was inside an envelope has not been through SQS's checks.
            (Cow::Owned(message), Endpoint::Queue { .. }) => {
                check::unsendable(&message).or_else(|| destination.objection_to(&message))
            }
            (message, _) => destination.objection_to(&message),
        };
        match objection {
            Some(why) => Err(RedriveError::Unfit {
                letter: describe(record),
                destination: route.name(),
                why,
            }),
            None => Ok(destination.arn().to_owned()),
        }
    }

    /// The longest that a letter can take to be dead-lettered again.
    pub fn retry_cycle(&self) -> Duration {
        self.0.values().map(Route::retry_cycle).max().unwrap_or_default()
    }

    /// What waits at the destinations now. Nothing, unless they are all queues that are watched.
    pub async fn backlog(&self) -> Result<Option<Depth>, RedriveError> {
        let mut queues = BTreeMap::new();
        for route in self.0.values() {
            match &route.destination.0 {
                Endpoint::Queue { queue, facts } if route.is_watched() => {
                    queues.insert(&facts.arn, queue)
                }
                _ => return Ok(None),
            };
        }
        let mut total = Depth::default();
        for queue in queues.values() {
            let depth = queue.facts().await?.depth;
            total.visible += depth.visible;
            total.in_flight += depth.in_flight;
            total.delayed += depth.delayed;
        }
        Ok(Some(total))
    }

    /// The destinations that are queues, and whose consumers a wave waits for.
    pub fn queues(&self) -> impl Iterator<Item = &QueueFacts> {
        self.0.values().filter_map(|route| match &route.destination.0 {
            Endpoint::Queue { facts, .. } if route.is_watched() => Some(facts),
            _ => None,
        })
    }

    /// Whether every letter that fails as it did before is refused at once, or comes back.
    pub fn all_show_failures(&self) -> bool {
        self.0.values().all(Route::shows_failures)
    }

    /// Whether every letter that its destination fails on comes back to its dead-letter queue.
    pub fn all_lead_back(&self) -> bool {
        self.0.values().all(|route| route.leads_back)
    }
}

async fn find(
    record: &Record<'_>,
    from: &QueueArn,
    directory: &Directory,
) -> Result<Route, RedriveError> {
    let letter = describe(record);
    let found = match origin_of(record) {
        Origin::Queue(source) => {
            return match directory.queue(&QueueRef::Arn(source)).await {
                Ok(queue) => Ok(Route::found(queue, Form::AsItIs, Failure::Processing, from)),
                Err(error) => Err(RedriveError::UnusableSourceQueue { letter, error }),
            };
        }
        Origin::Function { arn } => directory.route_to_function(from, arn.as_deref()).await,
        Origin::Subscription { topic, arn } => {
            directory.route_to_subscriber(from, topic.as_deref(), arn.as_deref()).await
        }
        Origin::Rule { arn, target } => directory.route_to_target(from, &arn, &target).await,
        Origin::Schedule => Err(NoRoute::Schedule),
        // A raw delivery need have no mark of SNS on it. Most such letters are not from SNS,
        // though, so a failure to ask it is not what the person needs to hear.
        Origin::Unknown => match directory.route_to_subscriber(from, None, None).await {
            Err(NoRoute::NoneConfigured(_) | NoRoute::Lookup(_) | NoRoute::OnlyQueues) => {
                return Err(RedriveError::NoSourceQueue { letter });
            }
            found => found,
        },
    };
    found.map_err(|why| RedriveError::NoRoute { letter, why })
}

fn is_stream_position(record: &Record<'_>, queue: &QueueArn) -> bool {
    let clues = || Diagnoser::default().diagnose(&record.letter(), queue).clues;
    record.body.contains("BatchInfo") && clues().contains(&Clue::PayloadInStream)
}

fn describe(record: &Record<'_>) -> String {
    format!("letter {} of incident {}", record.message_id, record.incident_id)
}
