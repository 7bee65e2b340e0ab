//! Sending copies of letters to a scratch queue. It is no job, and every letter stays as it is.

use std::collections::HashSet;

use dlo_model::{QueueArn, QueueFacts};

use crate::{
    LetterSource, NotACopy, Outcome, Plan, RedriveError, RedriveOptions, Redriver, StopReason,
    Update, destination::Sender, planner::Planner, runner::PendingLetters,
};

const STEP_MAX_LETTERS: f64 = 500.0;

impl Plan {
    /// Whether its letters may be copied to where it would send them.
    pub fn check_copyable(&self) -> Result<(), NotACopy> {
        let Some(QueueFacts { arn, redrive_policy, .. }) = self.routes.queues().next() else {
            return if self.letters() == 0 { Ok(()) } else { Err(NotACopy::NoQueue) };
        };
        let queue = arn.name().to_string();
        if let Some(letter) = self.diversion.going_home.clone() {
            return Err(NotACopy::OwnSource { letter, queue });
        }
        if redrive_policy.as_ref().is_some_and(|policy| policy.dead_letter_queue == self.queue) {
            return Err(NotACopy::LeadsBack(queue));
        }
        Ok(())
    }
}

impl Redriver<'_> {
    /// As [`Self::plan`], but jobs are neither continued nor in the way.
    pub async fn plan_copies(&self) -> Result<Plan, RedriveError> {
        self.copy_options()?;
        let (look, none) = (self.look().await?, HashSet::new());
        let plan = Planner::new(self.locker, &look, &self.request, &none)?.plan().await?;
        plan.check_copyable()?;
        // No letter leaves a FIFO group, so none comes within reach.
        Ok(Plan { reaches_more: false, ..plan })
    }

    /// Sends from the archive, so it holds neither the queue nor its ledger. `outcome` is right as
    /// far as it got, even after an error.
    pub async fn send_copies(
        &self,
        plan: &Plan,
        outcome: &mut Outcome,
    ) -> Result<(), RedriveError> {
        outcome.unreadable = plan.skipped.unreadable;
        outcome.losses.extend(plan.losses.iter().map(ToString::to_string));
        let names_letters = !self.request.filter.message_ids.is_empty()
            || matches!(self.request.source, LetterSource::Edited(_));
        if !names_letters && self.request.has_room_after(plan.letters()) {
            outcome.not_reached = plan.out_of_reach;
        }
        self.locker.notify(Update::Handling(plan.letters()));
        let sent = self.send_each_copy(plan, outcome).await;
        self.locker.notify(Update::Paused);
        sent
    }

    async fn send_each_copy(&self, plan: &Plan, outcome: &mut Outcome) -> Result<(), RedriveError> {
        let (RedriveOptions { to, pace }, locker) = (self.copy_options()?, self.locker);
        let chosen = plan.chosen.iter().collect();
        let mut pending =
            PendingLetters::new(chosen, &self.request, &locker.store, plan.queue.name());
        let mut sender = Sender::new(pace.per_second, locker.for_next_turn());
        #[expect(
            clippy::cast_possible_truncation,
            clippy::cast_sign_loss,
            reason = "it is 1 to 500"
        )]
        let step_length = pace.per_second.ceil().clamp(1.0, STEP_MAX_LETTERS) as usize;
        loop {
            let mut letters = pending.take(step_length).await?;
            if letters.is_empty() {
                break;
            }
            if locker.progress.is_stopped() {
                outcome.stopped = Some(StopReason::Interrupted);
                return Ok(());
            }
            let addressed: Vec<_> = (letters.iter())
                .filter_map(|letter| letter.record.as_deref())
                .filter_map(|record| Some((record, plan.routes.of(record, to.as_ref())?)))
                .collect();
            let mut results = Vec::new();
            // A second copy does no harm, so there is no lease to confirm.
            let sending = sender.send(&async || Ok(()), &addressed, &mut results).await;
            let mut answers = results.iter();
            letters.retain(|_| answers.next().is_none_or(Option::is_none));
            for result in results.into_iter().flatten() {
                match result {
                    Ok(_) => outcome.sent += 1,
                    Err(reason) => *outcome.refused.entry(reason).or_default() += 1,
                }
            }
            sending?;
            pending.put_back(letters);
            locker.notify(Update::Handled(outcome.sent));
        }
        let (unreadable, losses) = pending.take_unreadable();
        outcome.unreadable += unreadable.len() as u64;
        outcome.losses.extend(losses.iter().map(ToString::to_string));
        Ok(())
    }

    fn copy_options(&self) -> Result<&RedriveOptions, NotACopy> {
        let is_to_a_queue = |options: &&RedriveOptions| {
            options.to.as_ref().is_some_and(|to| to.arn().parse::<QueueArn>().is_ok())
        };
        self.request.redrive().filter(is_to_a_queue).ok_or(NotACopy::NoQueue)
    }
}
