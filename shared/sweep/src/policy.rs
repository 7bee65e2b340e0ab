//! Which queues may be swept, and how.

use dlo_model::{
    Mode, QueueFacts, QueueRef,
    ledger::{Counts, Profile, tags::Choices},
};
use dlo_queue::Queues;
use dlo_runtime::{Settings, aws::Fault};

use crate::LockError;

#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub mode: Mode,
    /// Sweep a queue even though it has a redrive policy of its own.
    pub allow_redrive_policy: bool,
    /// What to record in the ledger. `None` leaves what is there.
    pub profile: Option<Profile>,
    /// What a queue's tags may choose among. `None` does not read them.
    pub choices: Option<Choices>,
}

impl Policy {
    pub fn read(settings: &mut Settings<'_>) -> Self {
        let allow_redrive_policy = settings.switch("DLO_ALLOW_REDRIVE_POLICY");
        let mode = settings.optional("DLO_MODE").unwrap_or_default();
        let (diagnoser, split_at) = (settings.diagnoser(), settings.list("DLO_SPLIT_PATHS"));
        let profile = Some(Profile { diagnoser, split_at, ..Profile::default() });
        Self { mode, allow_redrive_policy, profile, choices: None }
    }

    /// Each receive from a live source queue would spend one of a message's attempts.
    pub fn check_sweepable(&self, facts: &QueueFacts) -> Result<(), LockError> {
        match &facts.redrive_policy {
            Some(policy) if !self.allow_redrive_policy => Err(LockError::SourceQueue {
                queue: facts.arn.name().clone(),
                dead_letter_queue: policy.dead_letter_queue.name().clone(),
            }),
            _ => Ok(()),
        }
    }

    /// Whether open letters were recorded under other rules or destinations than this stack's, as
    /// they are when `dlo` swept the queue first. Only a pass reads the tags and puts that right.
    pub(crate) fn would_tell_otherwise(&self, counts: &Counts) -> bool {
        let telling = |it: &Profile| {
            (
                it.rules.stack.clone(),
                it.notifiers,
                it.ticket_queue_url.is_some(),
                it.chat_queue_url.is_some(),
            )
        };
        counts.open_letters() > 0
            && self.profile.as_ref().is_some_and(|ours| telling(ours) != telling(&counts.profile))
    }

    /// The mode for one pass and the profile to record, as the queue's tags have them.
    pub(crate) async fn for_queue(
        &self,
        queues: &Queues,
        queue: &QueueRef,
        recorded: Option<&Profile>,
    ) -> (Mode, Profile) {
        let untagged = self.profile.as_ref().or(recorded).cloned().unwrap_or_default();
        let Some(choices) = &self.choices else { return (self.mode, untagged) };
        match queues.tags(queue).await {
            Ok(tags) => {
                let profile = choices.apply(&tags, untagged);
                (profile.mode.unwrap_or(self.mode), profile)
            }
            Err(error) if error.fault() == Fault::Forbidden => (self.mode, untagged),
            // A tag may say `keep`, and this pass cannot know.
            Err(_) => (Mode::Keep, recorded.cloned().unwrap_or(untagged)),
        }
    }
}
