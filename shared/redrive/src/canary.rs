//! Sending one letter, and watching for long enough to see it fail again.

use std::time::Duration;

use tokio::time::Instant;

use crate::{CanaryResult, Destination, RedriveError, Update, execution::Execution};

const POLL: Duration = Duration::from_secs(1);

/// What the wait for a canary showed.
#[expect(clippy::struct_excessive_bools, reason = "they are independent findings")]
struct Findings {
    has_returned: bool,
    was_interrupted: bool,
    has_hidden_arrival: bool,
    was_picked_up: bool,
}

/// Nothing, if there is no letter to try.
pub async fn try_canary(
    execution: &mut Execution<'_>,
    wait: Duration,
) -> Result<Option<CanaryResult>, RedriveError> {
    let destination = loop {
        if execution.step(1).await? == 0 {
            return Ok(None);
        }
        if let Some(destination) = execution.last_destination.take() {
            break destination;
        }
    };
    if execution.outcome.sent == 0 {
        return Ok(Some(CanaryResult::Inconclusive("SQS refused it")));
    }
    if !execution.plan.can_see_returns() {
        return Ok(Some(CanaryResult::Inconclusive(
            "the destination does not dead-letter into this queue, so a failure cannot be seen from here",
        )));
    }
    if !execution.lock.has_queue() {
        return Ok(Some(CanaryResult::Inconclusive(
            "the dead-letter queue has been deleted, so a failure cannot be seen from here",
        )));
    }

    execution.locker.notify(Update::CanarySent { wait });
    let was_picked_up = watch(execution, &destination, wait).await?;
    let has_hidden_arrival =
        execution.outcome.returned == 0 && has_hidden_arrival(execution).await?;
    let result = judge(&Findings {
        has_returned: execution.outcome.returned > 0,
        was_interrupted: execution.is_interrupted(),
        has_hidden_arrival,
        was_picked_up,
    });
    if result == CanaryResult::Passed {
        execution.locker.notify(Update::CanaryPassed);
    }
    Ok(Some(result))
}

/// Returns whether the destination was seen with no message waiting.
async fn watch(
    execution: &mut Execution<'_>,
    destination: &Destination,
    wait: Duration,
) -> Result<bool, RedriveError> {
    let (began_at, mut was_picked_up) = (Instant::now(), false);
    loop {
        let next_poll_at = Instant::now() + POLL;
        execution.poll_queue(POLL).await?;
        // SQS's counts lag, so an early zero may be from before the canary.
        if !was_picked_up && began_at.elapsed() >= wait / 2 {
            was_picked_up = destination.queue.facts().await?.depth.visible == 0;
        }
        if execution.outcome.returned > 0
            || began_at.elapsed() >= wait
            || execution.is_interrupted()
        {
            return Ok(was_picked_up);
        }
        tokio::time::sleep_until(next_poll_at).await;
    }
}

/// Makes a last, whole pass. Returns whether more letters are out of reach than before.
async fn has_hidden_arrival(execution: &mut Execution<'_>) -> Result<bool, RedriveError> {
    let held_before = execution.lock.held();
    let ending = execution.lock.hold_all().await?;
    let mut received = execution.lock.held();
    received.retain(|key| held_before.binary_search(key).is_err());
    execution.on_received(&received).await?;
    Ok(execution.lock.unreached(ending) > execution.out_of_reach)
}

fn judge(findings: &Findings) -> CanaryResult {
    if findings.has_returned {
        CanaryResult::Failed
    } else if findings.was_interrupted {
        CanaryResult::Inconclusive("the wait was interrupted")
    } else if findings.has_hidden_arrival {
        CanaryResult::Inconclusive(
            "a letter has arrived where it cannot be read, such as behind others of its FIFO group",
        )
    } else if findings.was_picked_up {
        CanaryResult::Passed
    } else {
        CanaryResult::Inconclusive(
            "the destination was never without waiting messages, so the consumer may not have reached it",
        )
    }
}
