//! An erasure's plan and receipt in words. Neither has the text that was searched for.

use std::collections::BTreeSet;

use dlo_frontend::{
    failure::describe_erasure,
    words::{self, trace::could_not_open},
};
use dlo_model::{QueueName, human, ledger::Status};
use dlo_operations::erase::{Failure, Plan, QueuePlan, Receipt, Removed};

const LISTED: usize = 10;

pub fn plan(plan: &Plan) -> String {
    let mut parts: Vec<_> = plan.queues.iter().filter(|it| it.has_work()).map(work).collect();
    if parts.is_empty() {
        parts.push("The search found nothing to erase.".to_owned());
    }
    parts.push(searched(&plan.queues));
    let mut warnings: Vec<_> = plan.failures.iter().map(failure).collect();
    warnings.extend(plan.queues.iter().flat_map(|it| gaps(it).into_iter().chain(near_misses(it))));
    parts.extend(section("Not covered:", &warnings));
    parts.join("\n\n")
}

pub fn receipt(receipt: &Receipt) -> String {
    let letters = human::count(receipt.removed.values().map(|it| it.letters).sum(), "letter");
    let (by, at) = (words::inert(&receipt.by), human::time(receipt.at));
    let mut parts = vec![format!("{by} erased {letters} at {at}, in bucket {}.", receipt.bucket)];
    let removed: Vec<_> = receipt.removed.iter().map(|(queue, it)| removal(queue, it)).collect();
    parts.extend(section("Removed:", &removed));
    let verdict = match (receipt.is_whole(), receipt.removed.is_empty()) {
        (true, true) => " No letter matches.",
        (true, false) => " After the erasure, no letter matches.",
        (false, _) => "",
    };
    parts.push(format!("{}{verdict}", searched(&receipt.searched)));
    parts.extend(section("NOT FINISHED:", &unfinished(receipt)));
    parts.extend(section(
        "Not covered:",
        &receipt.searched.iter().filter_map(near_misses).collect::<Vec<_>>(),
    ));
    parts.extend(section("Out of reach, and yours to check:", &out_of_reach(receipt)));
    if receipt.removed.values().any(|removed| removed.segments_rewritten > 0) {
        parts.push(
            "A rewritten segment starts its retention again, so the other letters in it are kept \
             for longer."
                .to_owned(),
        );
    }
    parts.join("\n\n")
}

/// What may be left in a queue or in the bucket.
pub fn unfinished(receipt: &Receipt) -> Vec<String> {
    let mut lines: Vec<_> = receipt.failures.iter().map(failure).collect();
    for (queue, removed) in &receipt.removed {
        if let Some(first) = removed.undeleted.first() {
            let versions = human::count(removed.undeleted.len() as u64, "older version");
            lines.push(format!(
                "{queue}: S3 would not delete {versions}, such as one of `{}` ({}). If that is Object Lock, run this again when the lock has ended.",
                first.key, first.error
            ));
        }
        lines.extend(removed.unfinished_jobs.iter().map(|job| {
            format!("{queue}: job {job} chose these letters by a filter that may quote them. Run this again when it has ended, or after `dlo jobs cancel {job}`.")
        }));
    }
    for search in &receipt.searched {
        let is_explained = (receipt.removed.get(search.queue.name()))
            .is_some_and(|removed| !removed.is_all_gone());
        let (queue, letters) = (search.queue.name(), search.letters() + search.erased_in_queue);
        if letters > 0 {
            let letters = human::count(letters, "matching letter");
            lines.push(format!("{queue}: the second search found {letters}. Run this again."));
        } else if search.has_work() && !is_explained {
            lines.push(format!(
                "{queue}: the second search found remains in the bucket. Run this again."
            ));
        }
        lines.extend(gaps(search));
    }
    lines
}

/// What no erasure can reach.
pub fn out_of_reach(receipt: &Receipt) -> Vec<String> {
    let mut lines = Vec::new();
    for (queue, removed) in &receipt.removed {
        lines.extend(removed.redriven_copies.iter().map(|(to, letters)| {
            let letters = human::count(*letters, "letter");
            format!("Redriven copies: {letters} of {queue} had been sent to {to}. If a copy may have come back, run this again.")
        }));
    }
    let tickets: BTreeSet<_> = receipt.removed.values().flat_map(|it| &it.tickets).collect();
    let tickets: String = tickets.into_iter().flat_map(|url| [" ", url]).collect();
    lines.extend(
        [
            &format!("Tickets, chat messages and pages, which hold values if the Payload parameter is `masked`.{tickets}"),
            "Replicas and backups of the bucket. S3 does not replicate the deletion of a version.",
            "Athena's results, and whatever was saved from `dlo letters` or sent with --copy.",
            "Messages in other queues, payloads that letters point to in S3, and the consumer's log.",
        ]
        .map(String::from),
    );
    lines
}

pub fn failure(Failure { queue, error }: &Failure) -> String {
    if error.is_interruption() {
        return format!("{queue}: interrupted. Run this again to finish.");
    }
    format!(
        "{queue}: {}. Mend that, and run this again.",
        describe_erasure(error).trim_end_matches('.')
    )
}

fn work(plan: &QueuePlan) -> String {
    let letters: Vec<_> = plan.attempts.iter().filter(|it| it.status != Status::Returned).collect();
    let mut lines =
        vec![format!("Erase {} of {}.", human::count(plan.letters(), "letter"), plan.queue.name())];
    lines.extend(letters.iter().take(LISTED).map(|entry| {
        let (id, sent_at) = (words::inert(&entry.message_id), human::time(entry.sent_at));
        format!("  {id}  sent {sent_at}  incident {}  {}", entry.incident_id, entry.status)
    }));
    let unlisted = letters.len().saturating_sub(LISTED) as u64;
    let earlier = (plan.attempts.len() - letters.len()) as u64;
    let open = letters.iter().filter(|entry| entry.status == Status::Open).count() as u64;
    let mut also = |is_so: bool, line: String| lines.extend(is_so.then_some(line));
    also(unlisted > 0, format!("  and {} more", human::number(unlisted)));
    also(earlier > 0, format!("With them, {}.", human::count(earlier, "earlier attempt")));
    also(
        open > 0,
        format!("Open, and so never to be processed once erased: {}.", human::number(open)),
    );
    also(plan.has_remains, "Finish an earlier erasure.".to_owned());
    let queued = human::count(plan.erased_in_queue, "erased letter");
    also(plan.erased_in_queue > 0, format!("Delete {queued} from the queue."));
    also(!plan.mentions.is_empty(), "Take the text out of the ledger and the journal.".to_owned());
    also(
        plan.unreached.is_some(),
        "Also erase the matches that come within reach as these go.".to_owned(),
    );
    lines.join("\n")
}

fn removal(queue: &QueueName, removed: &Removed) -> String {
    format!(
        "{queue}: {}. Deleted from the queue: {}. Rewritten: {} and the edits of {}. Older versions deleted: {}.",
        human::count(removed.letters, "letter"),
        human::number(removed.from_queue),
        human::count(removed.segments_rewritten, "segment"),
        human::count(removed.edits_rewritten, "job"),
        human::number(removed.versions_deleted),
    )
}

fn searched(queues: &[QueuePlan]) -> String {
    let name = |plan: &QueuePlan| {
        format!("{}{}", plan.queue.name(), if plan.is_deleted { " (deleted)" } else { "" })
    };
    let letters = human::count(queues.iter().map(|plan| plan.searched).sum(), "letter");
    let names = queues.iter().map(name).collect::<Vec<_>>().join(", ");
    if queues.is_empty() {
        return "No queue was searched to the end.".to_owned();
    }
    format!("Searched {letters} and their older versions, in {names}.")
}

fn gaps(plan: &QueuePlan) -> Vec<String> {
    let mut gaps = plan.damage.clone();
    gaps.extend((plan.unopened > 0).then(|| could_not_open(plan.unopened)));
    gaps.extend(plan.unreached.map(|(letters, reason)| {
        format!(
            "{} in the queue could not be reached: {}",
            human::count(letters, "letter"),
            reason.explain()
        )
    }));
    gaps.iter().map(|gap| format!("{}: {gap}.", plan.queue.name())).collect()
}

fn near_misses(plan: &QueuePlan) -> Option<String> {
    let (queue, letters) = (plan.queue.name(), human::count(plan.near_misses, "other letter"));
    (plan.near_misses > 0).then(|| {
        format!("{queue}: {letters} would match in another letter case, or as plain text. --text takes those too.")
    })
}

fn section(heading: &str, lines: &[String]) -> Option<String> {
    let items: String =
        lines.iter().flat_map(|line| ["\n  - ".to_owned(), words::inert(line)]).collect();
    (!lines.is_empty()).then(|| format!("{heading}{items}"))
}
