//! A destination, the form in which it gets letters, and what can be seen of them afterwards.

use std::{borrow::Cow, time::Duration};

use dlo_model::{QueueArn, Record, origin::Origin};

use super::{
    endpoint::{Destination, Endpoint},
    form::Form,
};

/// On top of every attempt, for the consumer to start and for AWS to move the letter.
const RETRY_MARGIN: Duration = Duration::from_secs(20);
/// Between waves that have nothing to wait for, so that a person can still stop them.
const SHORT_PAUSE: Duration = Duration::from_secs(5);

/// What had failed, when a letter was dead-lettered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// So only its staying away shows that the fix worked.
    Processing,
    /// SNS or EventBridge could not hand it over, so it has worked once the destination takes it.
    Delivery,
}

#[derive(Clone)]
pub struct Route {
    pub destination: Destination,
    /// Nothing, where a person named the destination and each letter's origin decides.
    form: Option<Form>,
    /// Whether a letter that fails at the destination comes back to its dead-letter queue.
    pub leads_back: bool,
    failure: Failure,
}

impl Route {
    pub fn found(destination: Destination, form: Form, failure: Failure, from: &QueueArn) -> Self {
        Self { form: Some(form), failure, ..Self::named(destination, from) }
    }

    pub fn named(destination: Destination, from: &QueueArn) -> Self {
        let leads_back = dead_letters_into(&destination, from);
        Self { destination, form: None, leads_back, failure: Failure::Processing }
    }

    pub fn name(&self) -> String {
        self.destination.name()
    }

    /// What is sent for `letter`.
    pub fn message<'r, 'a>(&self, letter: &'r Record<'a>) -> Cow<'r, Record<'a>> {
        match (&self.form, &self.destination.0) {
            (Some(form), _) => form.apply(letter),
            (None, Endpoint::Function(_)) => Form::for_function(origin_of(letter)).apply(letter),
            (None, Endpoint::Topic { .. }) => Form::SnsRaw.apply(letter),
            (None, Endpoint::Queue { .. } | Endpoint::Bus { .. }) => Cow::Borrowed(letter),
        }
    }

    /// Whether a wave has to wait for what the destination does with its letters.
    pub fn is_watched(&self) -> bool {
        self.leads_back || self.failure == Failure::Processing
    }

    /// Whether a letter cannot fail again as it did before without that being seen.
    pub fn shows_failures(&self) -> bool {
        self.failure == Failure::Delivery || self.leads_back
    }

    pub fn retry_cycle(&self) -> Duration {
        match &self.destination.0 {
            Endpoint::Queue { facts, .. } if self.is_watched() => {
                let attempts = facts.redrive_policy.as_ref().map_or(0, |it| it.max_receive_count);
                facts.visibility_timeout.unsigned_abs() * attempts + RETRY_MARGIN
            }
            Endpoint::Function(function) if self.is_watched() => {
                function.retry_cycle + RETRY_MARGIN
            }
            _ => SHORT_PAUSE,
        }
    }
}

pub fn origin_of(letter: &Record<'_>) -> Origin {
    Origin::of(letter.source_queue_arn.as_deref(), &letter.message_attributes, &letter.body)
}

fn dead_letters_into(destination: &Destination, queue: &QueueArn) -> bool {
    match &destination.0 {
        Endpoint::Queue { facts, .. } => {
            facts.redrive_policy.as_ref().is_some_and(|policy| policy.dead_letter_queue == *queue)
        }
        Endpoint::Function(function) => function.dead_letters_into(queue),
        // What comes back from these has a new id, and nothing to link it by.
        Endpoint::Topic { .. } | Endpoint::Bus { .. } => false,
    }
}
