//! One step: send, and write the journal. It is what a crash can repeat.

use dlo_model::{
    LetterKey,
    ledger::{ActionKind, HandledLetter},
};
use dlo_store::{Loss, StoreError};

use super::{pending::PendingLetter, state::Runner};
use crate::{RedriveError, Update};

/// A step is a second's worth of letters, and at most this many.
const STEP_MAX_LETTERS: u16 = 500;
/// The consumer's log is searched for these.
const COPIES_REMEMBERED: usize = 100;

impl Runner<'_> {
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is 1 to 500")]
    pub fn step_length(&self) -> usize {
        let per_second = self.request.redrive().map_or(f64::MAX, |options| options.pace.per_second);
        let length = per_second.ceil().clamp(1.0, STEP_MAX_LETTERS.into()) as usize;
        length.min(self.quota().try_into().unwrap_or(usize::MAX))
    }

    /// Handles `letters`, and returns those that the step had no time for.
    pub async fn step(
        &mut self,
        mut letters: Vec<PendingLetter>,
        confirm_lease: &impl AsyncFn() -> Result<(), StoreError>,
    ) -> Result<Vec<PendingLetter>, RedriveError> {
        let mut handled = Vec::new();
        let sending = if self.request.redrive().is_some() {
            self.send(&mut letters, confirm_lease, &mut handled).await
        } else {
            // The journal takes an entry from anyone, so it cannot turn away a lost lease.
            confirm_lease().await?;
            handled.extend(letters.drain(..).map(|letter| letter.chosen.handled()));
            Ok(())
        };
        // What was sent is recorded even if the step then failed, or the lease was lost.
        if !handled.is_empty() {
            let count = handled.len() as u64;
            self.stored.record(self.locker, self.plan, ActionKind::Letters(handled)).await?;
            if self.request.redrive().is_none() {
                self.outcome.discarded += count;
            }
            self.locker.notify(Update::Handled(self.outcome.handled()));
        }
        sending.map(|()| letters)
    }

    /// Takes the letters that were answered for out of `letters`.
    async fn send(
        &mut self,
        letters: &mut Vec<PendingLetter>,
        confirm_lease: &impl AsyncFn() -> Result<(), StoreError>,
        handled: &mut Vec<HandledLetter>,
    ) -> Result<(), RedriveError> {
        let to = self.request.redrive().and_then(|options| options.to.as_ref());
        // The plan has found a destination for every letter, so none is dropped here.
        letters.retain(|letter| {
            letter.record.as_ref().is_some_and(|it| self.routes.of(it, to).is_some())
        });
        let addressed: Vec<_> = (letters.iter())
            .filter_map(|letter| letter.record.as_deref())
            .filter_map(|record| Some((record, self.routes.of(record, to)?)))
            .collect();
        let (mut results, began_at) = (Vec::new(), self.locker.deadline.now());
        let sending = self.sender.send(confirm_lease, &addressed, &mut results).await;

        for ((letter, (_, destination)), result) in letters.iter().zip(&addressed).zip(&results) {
            match result.clone() {
                None => {}
                Some(Ok(id)) => {
                    self.copies.push_back((id.clone(), began_at));
                    let redriven_to = Some(destination.name());
                    handled.push(HandledLetter {
                        redriven_to,
                        sent_as: Some(id),
                        ..letter.chosen.handled()
                    });
                }
                Some(Err(reason)) => *self.outcome.refused.entry(reason).or_default() += 1,
            }
        }
        self.copies.drain(..self.copies.len().saturating_sub(COPIES_REMEMBERED));
        self.outcome.sent += handled.len() as u64;
        let mut results = results.iter();
        letters.retain(|_| results.next().is_none_or(Option::is_none));
        sending
    }

    /// Counts the letters that could not be read, and returns their keys.
    pub fn note_unreadable(
        &mut self,
        (keys, losses): (Vec<LetterKey>, Vec<Loss>),
    ) -> Vec<LetterKey> {
        // An erasure takes its letters out of their segments.
        let handled = keys.iter().filter(|key| self.stored.handled_by_others.contains(key)).count();
        self.outcome.already_handled += handled as u64;
        self.outcome.unreadable += (keys.len() - handled) as u64;
        self.outcome.losses.extend(losses.iter().map(ToString::to_string));
        keys
    }
}
