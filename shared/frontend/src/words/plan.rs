//! A plan, in words and in JSON.

use std::time::Duration;

use dlo_model::{Safe, human, ledger::Pace, mask::Masker};
use dlo_redrive::{Plan, RedriveOptions, Request};
use serde_json::{Value, json};

use super::{
    edits,
    text::{self, letters},
};

pub const IDEMPOTENT: &str = "The consumer must be idempotent: a letter may have been processed in part, and can arrive twice.";

pub fn json(plan: &Plan, request: &Request) -> Value {
    let canary_wait = request.redrive().and_then(|options| plan.wave_wait(options));
    json!({
        "letters": plan.letters(),
        "continues_job": plan.continues,
        "replaces_jobs": plan.replaces,
        "in_queue": plan.in_queue,
        "cause_seen": plan.cause_seen,
        "cause_inferred": plan.cause_inferred,
        "expired_tasks": plan.expired_tasks,
        "s3_pointers": plan.pointers,
        "diverted": plan.diversion.diverted,
        "edits": plan.edits.as_ref().map(edits::json),
        "had_left": plan.had_left,
        "out_of_reach": plan.out_of_reach,
        "skipped": plan.skipped,
        "incidents": plan.incidents,
        "destinations": plan.destinations,
        "canary_wait_seconds": canary_wait.map(|wait| wait.as_secs()),
        "losses": plan.losses.iter().map(ToString::to_string).collect::<Vec<_>>(),
    })
}

pub fn describe(plan: &Plan, request: &Request, masker: &Masker) -> String {
    let extent = extent(plan);
    let mut lines = Vec::new();
    if let Some(options) = request.redrive() {
        lines.push(format!("Redrive {extent} from {}:", plan.queue));
        for (destination, count) in &plan.destinations {
            lines.push(format!("  {} to {destination}", human::number(*count)));
        }
        lines.extend(diversion(plan));
        lines.extend(causes(plan));
        lines.extend(left_out(plan));
        if plan.letters() > 0 {
            lines.extend(how_it_is_sent(plan, options));
        }
    } else {
        lines.push(format!("Discard {extent} in {}:", plan.queue));
        let in_queue = human::number(plan.in_queue);
        lines
            .push(format!("  {in_queue} will be deleted from the queue. The archive keeps those."));
        lines.extend(causes(plan));
        lines.extend(left_out(plan));
    }
    lines.extend(other_jobs(plan));
    lines.extend(review(plan, masker));
    lines.join("\n")
}

/// What a person agrees to, in a few words.
pub fn proposal(plan: &Plan, request: &Request) -> String {
    if let Some(job) = plan.continues {
        return format!("Continue job {job}");
    }
    let verb = if request.redrive().is_some() { "Redrive" } else { "Discard" };
    let room = request.limit.unwrap_or(u64::MAX).saturating_sub(plan.letters());
    match plan.out_of_reach.min(room) {
        behind @ 1.. if plan.reaches_more => {
            let behind = human::number(behind);
            format!("{verb} {}, and up to {behind} behind them", letters(plan.letters()))
        }
        _ => format!("{verb} {}", letters(plan.letters())),
    }
}

pub fn extent(plan: &Plan) -> String {
    let incidents = human::count(plan.incidents.len() as u64, "incident");
    format!("{} of {incidents}", letters(plan.letters()))
}

fn diversion(plan: &Plan) -> Option<String> {
    let diverted = Some(plan.diversion.diverted).filter(|count| *count > 0)?;
    let offer = match plan.check_copyable() {
        Ok(()) => " To send copies and remove nothing, add --copy.",
        Err(_) => "",
    };
    Some(format!(
        "  That is not the recorded source of {}. What is sent will be removed from {}, and count as redriven.{offer}",
        letters(diverted),
        plan.queue.name()
    ))
}

/// What is known of the letters themselves, wherever they go.
pub fn review(plan: &Plan, masker: &Masker) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(plan.edits.iter().flat_map(|edits| edits::describe(edits, masker)));
    if plan.pointers.gone > 0 {
        let is_whole = plan.pointers.gone == plan.pointers.gone_message_ids.len() as u64;
        lines.push(format!(
            "Warning: the S3 object that holds the payload of {} is gone, so the consumer will fail on {}{}.",
            letters(plan.pointers.gone),
            plan.pointers.gone_message_ids.join(", "),
            if is_whole { "" } else { " and more" }
        ));
    }
    for (why, count) in &plan.pointers.not_checked {
        lines.push(format!(
            "Warning: could not check that S3 still has the payload of {}: {why}.",
            letters(*count)
        ));
    }
    if plan.expired_tasks > 0 {
        lines.push(format!(
            "Warning: {} expired. A Celery worker drops such a task without running it; remove its `expires` header, and send it with --file.",
            human::count(plan.expired_tasks, "task")
        ));
    }
    lines.extend(plan.losses.iter().map(|loss| format!("Warning: {loss}.")));
    lines
}

fn other_jobs(plan: &Plan) -> impl Iterator<Item = String> {
    let continues = plan.continues.map(|job| {
        format!("This continues job {job}. Letters that came after its plan are not part of it.")
    });
    let replaces = plan.replaces.iter().map(|job| {
        format!("This cancels job {job}, which is paused and has some of these letters.")
    });
    let leaves = plan
        .leaves_to
        .iter()
        .map(|job| format!("Job {job} is running; follow it with `dlo jobs follow {job}`."));
    continues.into_iter().chain(replaces).chain(leaves)
}

fn causes(plan: &Plan) -> Option<String> {
    let [seen, inferred] = [plan.cause_seen, plan.cause_inferred].map(human::number);
    match (plan.cause_seen, plan.cause_inferred) {
        (0, 0) => None,
        (_, 0) => Some(format!("  The consumer's log shows the cause of {seen}.")),
        (0, _) => Some(format!("  The cause of {inferred} is inferred, not seen in the log.")),
        _ => Some(format!(
            "  The consumer's log shows the cause of {seen}. For {inferred} it is inferred."
        )),
    }
}

pub fn left_out(plan: &Plan) -> Vec<String> {
    let out_of_reach = if plan.reaches_more {
        "behind others in FIFO groups. Each is read, and taken if it matches, once the letters before it have gone"
    } else {
        "in the queue and out of reach: another reader holds them, or there are too many to hold. Run this again for them"
    };
    let notes = [
        (plan.out_of_reach, out_of_reach),
        (plan.skipped.in_another_job, "left out: another job has them"),
        (plan.skipped.already_handled, "left out: already redriven or discarded"),
        (
            plan.skipped.no_longer_open,
            "left out: gone from the queue or closed with age; `dlo redrive --from archive` takes those",
        ),
        (
            plan.skipped.returned,
            "left out: redriven, and back under a new id; `dlo letters --status open` has that",
        ),
        (
            plan.skipped.unreadable,
            "left out: the archive has lost them; `dlo discard` closes those",
        ),
    ];
    let notes = notes.into_iter().filter(|(count, _)| *count > 0);
    notes.map(|(count, note)| format!("  {} {note}.", letters(count))).collect()
}

fn how_it_is_sent(plan: &Plan, options: &RedriveOptions) -> Vec<String> {
    let canary = match plan.wave_wait(options) {
        None => "  There are no waves.".to_owned(),
        Some(_) if !plan.can_see_returns() => "  Only one test letter will be sent, because the \
            destination does not dead-letter into this queue. Add --no-canary to send them all."
            .to_owned(),
        Some(wait) => format!(
            "  They go in waves of 1, 10, 100 and so on. Each is watched for {} at most.",
            text::duration(wait)
        ),
    };
    let Pace { per_second, max_returns, .. } = &options.pace;
    let time = sending_time(plan.letters(), *per_second);
    let returns = if plan.can_see_returns() {
        format!("It stops if more than {max_returns} come back.")
    } else {
        "A letter that fails there cannot be seen from here.".to_owned()
    };
    let mut lines =
        vec![canary, format!("  At {per_second} a second, sending takes {time}. {returns}")];
    if plan.had_left > 0 {
        lines.push(format!(
            "Warning: {} had left the queue, and a redrive from the console may already have sent them.",
            letters(plan.had_left)
        ));
    }
    lines.push(IDEMPOTENT.to_owned());
    lines
}

pub fn sending_time(letters: u64, per_second: f64) -> Safe {
    text::duration(Duration::from_secs(letters).div_f64(per_second).max(Duration::from_secs(1)))
}
