//! Sending letters that only the archive has. The queue is free meanwhile, but for short looks.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::{lookout::Lookout, state::Runner};
use crate::RedriveError;

impl Runner<'_> {
    /// Until the wave is whole, there are none left, or the job must stop.
    pub async fn handle_archived(&mut self) -> Result<(), RedriveError> {
        let (returned, is_done) = (AtomicU64::new(0), AtomicBool::new(false));
        let mut lookout = Lookout::new(self.locker, self.plan, self.stored.id);
        // Beside the sending, so that a look does not lower its rate.
        let looking = async {
            let looked = lookout.look_until(&is_done, &returned).await;
            is_done.store(true, Relaxed);
            looked
        };
        let sending = async {
            let sent = self.send_archived(&returned, &is_done).await;
            is_done.store(true, Relaxed);
            sent
        };
        let (looked, sent) = tokio::join!(looking, sending);
        self.note_returns(returned.load(Relaxed));
        sent.and(looked)
    }

    async fn send_archived(
        &mut self,
        returned: &AtomicU64,
        is_done: &AtomicBool,
    ) -> Result<(), RedriveError> {
        let lease = self.lease.clone();
        self.catch_up().await?;
        loop {
            self.note_returns(returned.load(Relaxed));
            if !self.may_go_on() || is_done.load(Relaxed) {
                return Ok(());
            }
            let mut letters = self.archived.take(self.step_length()).await?;
            if letters.is_empty() {
                let unreadable = self.archived.take_unreadable();
                self.note_unreadable(unreadable);
                return Ok(());
            }
            let taken = letters.len();
            letters.retain(|letter| !self.stored.handled_by_others.contains(&letter.chosen.key));
            self.outcome.already_handled += (taken - letters.len()) as u64;
            let handled_before = self.stored.job.handled;
            let unsent = self.step(letters, &async || lease.confirm().await).await?;
            self.archived.put_back(unsent);
            // A step that wrote into the journal has read the entries before its own.
            if self.stored.job.handled == handled_before {
                self.catch_up().await?;
            }
        }
    }
}
