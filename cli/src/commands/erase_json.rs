//! An erasure's plan and receipt as JSON. Neither has the text that was searched for.

use dlo_operations::erase::{Plan, QueuePlan, Receipt, Removed};
use serde_json::{Value, json};

use super::erase_text;

pub fn plan(plan: &Plan) -> Value {
    json!({
        "letters": plan.queues.iter().map(QueuePlan::letters).sum::<u64>(),
        "queues": plan.queues.iter().map(search).collect::<Vec<_>>(),
        "failures": plan.failures.iter().map(erase_text::failure).collect::<Vec<_>>(),
    })
}

pub fn receipt(receipt: &Receipt) -> Value {
    let queues = receipt.removed.iter().map(|(queue, it)| removed(queue.as_str(), it));
    json!({
        "bucket": receipt.bucket,
        "by": receipt.by,
        "at": receipt.at,
        "is_whole": receipt.is_whole(),
        "erased": receipt.removed.values().map(|removed| removed.letters).sum::<u64>(),
        "queues": queues.collect::<Vec<_>>(),
        "searched_again": receipt.searched.iter().map(search).collect::<Vec<_>>(),
        "unfinished": erase_text::unfinished(receipt),
        "out_of_reach": erase_text::out_of_reach(receipt),
    })
}

fn search(queue: &QueuePlan) -> Value {
    json!({
        "queue": queue.queue.name(),
        "is_deleted": queue.is_deleted,
        "searched": queue.searched,
        "letters": queue.letters(),
        "message_ids": queue.attempts.iter().map(|entry| &entry.message_id).collect::<Vec<_>>(),
        "has_remains": queue.has_remains,
        "erased_in_queue": queue.erased_in_queue,
        "mentions": queue.mentions,
        "near_misses": queue.near_misses,
        "unopened": queue.unopened,
        "not_reached": queue.unreached.map_or(0, |(letters, _)| letters),
        "damage": queue.damage,
    })
}

fn removed(queue: &str, removed: &Removed) -> Value {
    json!({
        "queue": queue,
        "erased": removed.letters,
        "deleted_from_queue": removed.from_queue,
        "segments_rewritten": removed.segments_rewritten,
        "edits_rewritten": removed.edits_rewritten,
        "versions_deleted": removed.versions_deleted,
        "undeleted": removed.undeleted.iter().map(|version| &version.key).collect::<Vec<_>>(),
        "redriven_copies": removed.redriven_copies,
        "tickets": removed.tickets,
    })
}
