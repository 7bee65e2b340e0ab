//! Bugs that are planted in the product's protocol, to show that the simulation notices them.
//!
//! They work by changing what a process's calls do and answer, so the product has no test hooks.

use bytes::Bytes;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sabotage {
    /// A segment is stored only after the next delete.
    DeleteBeforePut,
    /// Documents are replaced whoever wrote them last.
    DropIfMatch,
    /// The ledger never says that a ticket is being created.
    SkipTicketClaim,
    /// `dlo` is told that each renewal of its lease succeeded, so the check before a send passes
    /// whoever has the lease. Too few seeds have two runners of one job to show it, so a scenario
    /// in `tests/jobs.rs` does.
    SkipLeaseCheck,
    /// An erasure is told that the versions which it asks to delete are gone.
    KeepOldVersions,
}

impl Sabotage {
    /// Those that seeds must catch, each with a promise that it must be seen to break.
    pub const IN_SEEDS: [(Self, &'static str); 4] = [
        (Self::DeleteBeforePut, "lost:"),
        (Self::DropIfMatch, "status:"),
        (Self::SkipTicketClaim, "tickets:"),
        (Self::KeepOldVersions, "remains:"),
    ];
}

pub fn without_ticket_claims(tickets: &[u8]) -> Bytes {
    let mut json: Value = serde_json::from_slice(tickets).unwrap();
    for state in json["body"]["incidents"].as_object_mut().unwrap().values_mut() {
        state["claim"]["attempt"] = Value::Null;
    }
    json.to_string().into()
}

/// Whether `next` only extends the lease that `last` took.
pub fn is_renewal(last: &[u8], next: &[u8]) -> bool {
    let [last, next] = [last, next].map(|json| serde_json::from_slice::<Value>(json).unwrap());
    last["body"] == next["body"] && !next["leased_until"].is_null()
}
