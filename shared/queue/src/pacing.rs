//! Keeping within the calls a second that SQS allows a FIFO queue for each action.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use dlo_runtime::aws::AwsError;
use tokio::time::{Instant, sleep_until};

/// 250 calls a second. SQS allows 300, and the consumer or the producer needs some too.
const SHORTEST_GAP: Duration = Duration::from_millis(4);
const LONGEST_GAP: Duration = Duration::from_millis(250);
/// How long a call is tried again while none at all passes. It is less than a call may take to
/// time out, which callers already allow for.
const PATIENCE: Duration = Duration::from_secs(30);

/// Whether an error's code says that the call may pass if it is made later.
pub fn is_throttle(code: &str) -> bool {
    code.contains("Throttl") || code.contains("TooManyRequests")
}

/// For one FIFO queue.
#[derive(Default)]
pub struct Pacers {
    pub receive: Pacer,
    pub delete: Pacer,
    pub hide: Pacer,
    pub send: Pacer,
}

/// Spaces calls out, more widely while SQS throttles them.
#[derive(Default)]
pub struct Pacer(Mutex<Spacing>);

struct Spacing {
    gap: Duration,
    next_at: Instant,
    passed_at: Instant,
}

impl Default for Spacing {
    fn default() -> Self {
        Self { gap: SHORTEST_GAP, next_at: Instant::now(), passed_at: Instant::now() }
    }
}

impl Pacer {
    /// Makes the call in its turn, once.
    pub async fn once<T, F>(&self, call: impl FnOnce() -> F) -> Result<T, AwsError>
    where
        F: Future<Output = Result<T, AwsError>>,
    {
        while let Some(next_at) = self.try_to_take_turn() {
            sleep_until(next_at).await;
        }
        let reply = call().await;
        let mut spacing = self.spacing();
        if reply.as_ref().is_err_and(|error| is_throttle(&error.code)) {
            spacing.gap = (spacing.gap * 2).min(LONGEST_GAP);
        } else {
            spacing.gap = (spacing.gap * 3 / 4).max(SHORTEST_GAP);
            spacing.passed_at = Instant::now();
        }
        reply
    }

    /// Makes the call in its turn, and again while it is throttled.
    pub async fn patiently<T, F>(&self, call: impl Fn() -> F) -> Result<T, AwsError>
    where
        F: Future<Output = Result<T, AwsError>>,
    {
        let began_at = Instant::now();
        let may_pass = || began_at.max(self.spacing().passed_at).elapsed() < PATIENCE;
        loop {
            match self.once(&call).await {
                Err(error) if is_throttle(&error.code) && may_pass() => {}
                reply => return reply,
            }
        }
    }

    /// Returns when to try again, if it is too early. Turns are not booked ahead, so a call that
    /// is dropped holds up no other, and a new gap applies at once.
    fn try_to_take_turn(&self) -> Option<Instant> {
        let (mut spacing, now) = (self.spacing(), Instant::now());
        if now < spacing.next_at {
            return Some(spacing.next_at);
        }
        spacing.next_at = now + spacing.gap;
        None
    }

    fn spacing(&self) -> MutexGuard<'_, Spacing> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::{cell::RefCell, future::ready};

    use futures::future::join_all;

    use super::*;

    /// Makes `calls` at once of a service that allows so many a second. Returns how many failed
    /// in the end, and how many attempts it refused.
    async fn run(calls: usize, allowed: usize) -> (usize, usize) {
        let (pacer, passed, refused) =
            (Pacer::default(), RefCell::new(Vec::new()), RefCell::new(0));
        let call = || {
            let mut passed = passed.borrow_mut();
            passed.retain(|at: &Instant| at.elapsed() < Duration::from_secs(1));
            if passed.len() >= allowed {
                *refused.borrow_mut() += 1;
                return ready(Err(AwsError::new("sqs:DeleteMessage", "RequestThrottled", "")));
            }
            passed.push(Instant::now());
            ready(Ok(()))
        };
        let replies = join_all((0..calls).map(|_| pacer.patiently(call))).await;
        (replies.iter().filter(|reply| reply.is_err()).count(), refused.take())
    }

    #[tokio::test(start_paused = true)]
    async fn calls_made_at_once_stay_under_the_limit_of_sqs() {
        assert_eq!(run(700, 299).await, (0, 0));
    }

    #[tokio::test(start_paused = true)]
    async fn a_lasting_throttle_slows_calls_and_fails_none() {
        let (failed, refused) = run(300, 20).await;
        assert_eq!(failed, 0);
        assert!((1..300).contains(&refused), "{refused}");
    }

    #[tokio::test(start_paused = true)]
    async fn a_call_that_never_passes_ends_with_its_error() {
        assert_eq!(run(3, 0).await.0, 3);
    }
}
