//! The limit on a queue's incidents, and how a large cause gets past it.

use std::collections::BTreeMap;

use crate::{
    IncidentId,
    diagnosis::Fingerprint,
    ledger::{Counts, Filing, Incident},
};

/// The last of them gathers the letters of every further kind.
pub const MAX_LIVE_INCIDENTS: usize = 100;
/// A cause with this many letters gets an incident regardless. The number doubles with every ten
/// such incidents, so there is always a size that gets through, and never many that do.
const LETTERS_FOR_PROMOTION: u64 = 25;
const CAUSES_COUNTED: usize = 200;

fn is_live(incident: &Incident) -> bool {
    incident.finished_at.is_none() && !incident.basis.is_outside_limit()
}

fn live_incidents(counts: &Counts) -> usize {
    counts.incidents.values().filter(|incident| is_live(incident)).count()
}

pub fn has_room(counts: &Counts, id: IncidentId) -> bool {
    counts.incidents.get(&id).is_some_and(is_live)
        || live_incidents(counts) < MAX_LIVE_INCIDENTS - 1
}

/// Counts a letter that there is no room for. Returns whether its cause is now large enough.
pub fn earns_promotion(counts: &mut Counts, filing: &Filing) -> bool {
    let cause = filing.basis.family().unwrap_or(&filing.fingerprint);
    let doublings = live_incidents(counts).saturating_sub(MAX_LIVE_INCIDENTS - 1) / 10;
    let is_large = count_cause(&mut counts.overflow_causes, cause)
        >= LETTERS_FOR_PROMOTION << doublings.min(32);
    if is_large {
        counts.overflow_causes.remove(cause);
    }
    is_large
}

/// The Misra-Gries summary: it finds every cause with over one in 200 letters, in bounded space.
fn count_cause(causes: &mut BTreeMap<Fingerprint, u64>, cause: &Fingerprint) -> u64 {
    if causes.len() >= CAUSES_COUNTED && !causes.contains_key(cause) {
        causes.retain(|_, letters| {
            *letters = letters.saturating_sub(1);
            *letters > 0
        });
        return 0;
    }
    let letters = causes.entry(cause.clone()).or_default();
    *letters += 1;
    *letters
}
