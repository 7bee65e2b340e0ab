//! SQS's own move task, with the letters archived before it and the move recorded after it.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context as _, bail};
use dlo_model::{
    QueueArn, QueueRef, human,
    ledger::{Deed, Handled, LetterKey},
};
use dlo_queue::Move;
use dlo_store::Days;
use dlo_sweep::Custody;
use serde_json::json;

use super::{IDEMPOTENT, time_for};
use crate::{
    commands::session::{Consent, hold_all, length, with_custody},
    context::Context,
    exit::{Exit, usage},
    handling::Records,
    output,
};

const MAX_PER_SECOND: u16 = 500;
const LETTERS_PER_ENTRY: usize = 2_000;

pub async fn run(
    context: &Context,
    queue: &QueueRef,
    to: Option<QueueArn>,
    rate: f64,
    consent: Consent,
) -> anyhow::Result<Exit> {
    let per_second = (1..=MAX_PER_SECOND).find(|it| (f64::from(*it) - rate).abs() < 0.001);
    let per_second = per_second
        .ok_or_else(|| usage("with --managed, --rate is a whole number from 1 to 500"))?;
    context.stop_on_interrupt();
    let (arn, mut before) = archive_all(context, queue, consent.yes && !consent.dry_run).await?;

    let letters = before.len() as u64;
    let place = to.as_ref().map_or("their own source queues", QueueArn::as_str);
    let (count, time) = (human::count(letters, "letter"), length(time_for(letters, rate)));
    output::say(&format!(
        "SQS will move {count} from {arn} to {place}.\n  At {rate} a second that takes {time}. There is no canary.\n{IDEMPOTENT}"
    ));
    if consent.dry_run || letters == 0 {
        return report(
            context,
            letters,
            &Move { status: "NOT_STARTED".to_owned(), ..Move::default() },
        )
        .map(|_| Exit::Done);
    }
    if !consent.yes {
        output::ask("Go ahead?")?;
        // SQS will also move whatever has arrived while the person thought.
        before = archive_all(context, queue, true).await?.1;
    }
    context.queues.sqs().start_move(&arn, to.as_ref(), per_second.into()).await?;
    let ended = follow(context, &arn, letters).await?;
    context.watch.resume();
    let by = context.person().await;
    with_custody(context, queue, async |custody| record(custody, &by, &before, to.as_ref()).await)
        .await
        .context("SQS moved letters, but who asked for it could not be recorded")?;
    report(context, letters, &ended)
}

/// Returns the letters that a move would take, in order.
async fn archive_all(
    context: &Context,
    queue: &QueueRef,
    has_consent: bool,
) -> anyhow::Result<(QueueArn, Vec<LetterKey>)> {
    with_custody(context, queue, async |custody| {
        hold_all(context, custody).await?;
        if custody.out_of_reach() > 0 {
            bail!(
                "{} cannot be reached, and would be moved unarchived; redrive without --managed",
                human::count(custody.out_of_reach(), "letter")
            );
        }
        let (handled, open): (Vec<_>, _) =
            custody.held().into_iter().partition(|key| custody.handled.contains_key(key));
        if has_consent {
            // A run that died left these behind, and SQS would send them again.
            custody.delete_handled(&handled).await?;
        }
        Ok((custody.facts.arn.clone(), open))
    })
    .await
}

pub async fn cancel(context: &Context, queue: &QueueArn) -> anyhow::Result<Exit> {
    let running = context.queues.sqs().latest_move(queue).await?.filter(Move::is_running);
    let running =
        running.with_context(|| format!("SQS is not moving the letters of `{}`", queue.name()))?;
    context.watch.stop();
    report(context, running.moved, &follow(context, queue, running.moved).await?)
        .map(|_| Exit::Done)
}

/// Until the task ends. Ctrl-C cancels it, which is not instant and undoes nothing.
async fn follow(context: &Context, queue: &QueueArn, letters: u64) -> anyhow::Result<Move> {
    let (sqs, bar) = (context.queues.sqs(), output::bar(letters));
    loop {
        let task = sqs.latest_move(queue).await?.context("SQS does not list the move")?;
        bar.set_position(task.moved);
        if !task.is_running() {
            bar.finish_and_clear();
            return Ok(task);
        }
        if let Some(handle) =
            task.handle.filter(|_| context.watch.is_stopped() && task.status == "RUNNING")
        {
            sqs.cancel_move(&handle).await?;
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// SQS does not say which letters it moved. They are those that were there before, and are not now.
async fn record(
    custody: &mut Custody,
    by: &str,
    before: &[LetterKey],
    to: Option<&QueueArn>,
) -> anyhow::Result<()> {
    custody.hold_all(|_| {}).await?;
    if custody.out_of_reach() > 0 {
        output::say(
            "The queue's count has not settled, so the moved letters will show as having left, \
             cause unknown.",
        );
        return Ok(());
    }
    let first = custody.tally.counts.incidents.values().map(|it| it.opened_at).min();
    let mut records = Records::archived_on(Days { first, last: None }, custody).await?;
    let mut moved = BTreeMap::new();
    while let Some((key, record)) = records.next(custody).await? {
        let source = record.source_queue_arn.as_ref().and_then(|arn| arn.parse().ok());
        if let Some(destination) = to.or(source.as_ref())
            && before.binary_search(&key).is_ok()
            && !custody.holds(key)
        {
            let redriven_to = Some(destination.name().clone());
            moved.insert(key, Handled { redriven_to, ..Handled::of(&record, true) });
        }
    }
    for letters in moved.into_values().collect::<Vec<_>>().chunks(LETTERS_PER_ENTRY) {
        custody.record(by, Deed::Letters(letters.to_vec())).await?;
    }
    Ok(())
}

fn report(context: &Context, letters: u64, task: &Move) -> anyhow::Result<Exit> {
    if context.json {
        output::json(&json!({
            "letters": letters,
            "status": task.status,
            "moved": task.moved,
            "failure": task.failure,
        }))?;
    } else {
        let why = task.failure.as_ref().map_or(String::new(), |why| format!(" ({why})"));
        output::print(&format!(
            "{}: SQS moved {}{why}.",
            task.status,
            human::count(task.moved, "letter")
        ))?;
    }
    Ok(match task.status.as_str() {
        "COMPLETED" => Exit::Done,
        "CANCELLED" => Exit::Interrupted,
        _ => Exit::Failed,
    })
}
