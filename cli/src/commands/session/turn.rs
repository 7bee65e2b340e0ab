//! Taking a queue's lease, and holding its letters.

use std::time::Duration;

use anyhow::bail;
use dlo_model::QueueRef;
use dlo_runtime::Run;
use dlo_sweep::{Custody, CustodyError};

use crate::{
    context::Context,
    exit::{Exit, Refusal},
    output,
};

/// A sweep holds the lease for four minutes at most.
const LONGEST_TURN_WAIT: Duration = Duration::from_mins(5);

/// Runs `work` with the queue's lease, which is given back whatever happens.
pub async fn with_custody<T>(
    context: &Context,
    queue: &QueueRef,
    work: impl AsyncFnOnce(&mut Custody) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut custody = take_turn(context, queue).await?;
    let done = work(&mut custody).await;
    let released = custody.release().await;
    if let Ok(counts) = &released {
        context.nudge(counts).await;
    }
    done.and_then(|done| Ok(released.map(|_| done)?))
}

async fn take_turn(context: &Context, queue: &QueueRef) -> anyhow::Result<Custody> {
    let (sweeper, patience) = (context.sweeper()?, context.run.at_most(LONGEST_TURN_WAIT));
    let mut has_said = false;
    loop {
        let error = match Custody::take(&sweeper, queue, &Run::begin(context.run.remaining())).await
        {
            Err(CustodyError::Store(error)) if error.is_another_run() => error,
            taken => return Ok(taken?),
        };
        if context.watch.is_stopped() || patience.remaining().is_zero() {
            bail!("{error}; try again when that sweep or redrive has ended");
        }
        if !std::mem::replace(&mut has_said, true) {
            output::say("Waiting for a sweep or another redrive to finish with this queue.");
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// Archives and holds every letter within reach.
pub async fn hold_all(context: &Context, custody: &mut Custody) -> anyhow::Result<()> {
    if custody.queue.is_being_moved(&custody.facts).await {
        bail!(
            "SQS is moving this queue's letters; wait, or run `dlo redrive {} --managed --cancel`",
            custody.facts.arn.name()
        );
    }
    output::reading(&context.watch, custody.hold_all(|_| {})).await?;
    if context.watch.is_stopped() {
        let why = "interrupted before anything was sent or deleted";
        return Err(Refusal(Exit::Interrupted, why.to_owned()).into());
    }
    Ok(())
}
