//! A plan and its outcome, in words, in JSON and as an exit status.

use std::time::Duration;

use dlo_model::human;
use serde_json::json;

use crate::{
    exit::Exit,
    handling::{Outcome, Plan, Request, Stop, Verdict},
};

/// `3 letters of 1 incident`
pub fn extent(plan: &Plan) -> String {
    let incidents = human::count(plan.incidents.len() as u64, "incident");
    format!("{} of {incidents}", human::count(plan.letters(), "letter"))
}

pub fn length(duration: Duration) -> dlo_model::Safe {
    human::duration(duration.try_into().unwrap_or(jiff::SignedDuration::MAX))
}

/// The lines of a plan that say what it leaves out.
pub fn caveats(plan: &Plan) -> Vec<String> {
    let letters = |count| human::count(count, "letter");
    let out_of_reach = if plan.reaches_more {
        "behind others in FIFO groups. They are reached, and taken if they match, only as all before them go"
    } else {
        "in the queue and out of reach: another reader holds them, or there are too many to hold. Run this again for them"
    };
    let notes = [
        (plan.out_of_reach, out_of_reach),
        (plan.skipped.already_handled, "left out: already redriven or discarded"),
        (
            plan.skipped.no_longer_open,
            "left out: gone from the queue or closed with age; `dlo redrive --from archive` takes those",
        ),
    ];
    notes
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, note)| format!("  {} {note}.", letters(count)))
        .collect()
}

pub(super) fn plan_json(plan: &Plan, request: &Request) -> serde_json::Value {
    let canary_wait = request.redrive.as_ref().and_then(|it| plan.canary_wait(it));
    json!({
        "letters": plan.letters(),
        "in_queue": plan.in_queue,
        "had_left": plan.had_left,
        "out_of_reach": plan.out_of_reach,
        "skipped": plan.skipped,
        "incidents": plan.incidents,
        "destinations": plan.routes,
        "canary_wait_seconds": canary_wait.map(|it| it.as_secs()),
    })
}

pub(super) fn summary(outcome: &Outcome, is_redrive: bool) -> String {
    let letters = |count| human::count(count, "letter");
    let mut lines = vec![if is_redrive {
        format!("Sent {}.", letters(outcome.sent))
    } else {
        format!("Discarded {}.", letters(outcome.discarded))
    }];
    lines.extend(match (outcome.stopped, outcome.canary) {
        (Some(Stop::Interrupted), _) => {
            Some("Interrupted. Run the same command to carry on.".to_owned())
        }
        (_, Some(Verdict::Failed)) => Some(
            "The canary came back, so the failure is not fixed. Nothing else was sent.".to_owned(),
        ),
        (_, Some(Verdict::Inconclusive(why))) => Some(format!(
            "The canary is inconclusive: {why}. Check the consumer, then run this with --no-canary."
        )),
        (Some(_), _) => Some(format!("Stopped, because {} came back.", letters(outcome.returned))),
        (None, _) => {
            (outcome.returned > 0).then(|| format!("{} came back.", letters(outcome.returned)))
        }
    });
    lines.extend(
        outcome
            .refused
            .iter()
            .map(|(why, count)| format!("{} not sent, and left in place: {why}.", letters(*count))),
    );
    if outcome.not_reached > 0 {
        lines.push(format!(
            "{} in the queue could not be reached. In a FIFO group, letters that stay block those behind them: `dlo sweep --mode drain` reaches all.",
            letters(outcome.not_reached)
        ));
    }
    lines.join("\n")
}

pub(super) fn exit_of(outcome: &Outcome) -> Exit {
    match (outcome.stopped, outcome.canary) {
        (Some(Stop::Interrupted), _) => Exit::Interrupted,
        (Some(Stop::TooManyReturns), _) | (_, Some(Verdict::Failed)) => Exit::CameBack,
        (None, _) if outcome.refused.is_empty() && outcome.not_reached == 0 => Exit::Done,
        _ => Exit::Partial,
    }
}
