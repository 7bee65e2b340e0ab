//! Finding destinations in the account.

use dlo_model::{QueueFacts, QueueRef};
use dlo_queue::{Queue, Queues};

use crate::RedriveError;

#[derive(Clone)]
pub struct Destination {
    pub(super) queue: Queue,
    pub(super) facts: QueueFacts,
}

impl Destination {
    pub fn arn(&self) -> &str {
        self.facts.arn.as_str()
    }

    /// For tickets and chat.
    pub fn name(&self) -> String {
        self.facts.arn.name().to_string()
    }
}

#[derive(Clone)]
pub struct Directory {
    pub(super) queues: Queues,
}

impl Directory {
    pub fn new(queues: Queues) -> Self {
        Self { queues }
    }

    /// The destination that a person names.
    pub async fn open(&self, given: &str) -> Result<Destination, RedriveError> {
        let queue: QueueRef =
            given.parse().map_err(|_| RedriveError::NotADestination(given.to_owned()))?;
        let (queue, facts) = self.queues.open(&queue).await?;
        Ok(Destination { queue, facts })
    }
}
