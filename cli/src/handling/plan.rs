//! Deciding exactly which letters a request means, and where each would go.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    time::Duration,
};

use anyhow::{Context as _, bail};
use dlo_model::{HOUR, IncidentId, Moment, QueueArn, QueueRef, Record, ledger::LetterKey};
use dlo_queue::Queues;
use dlo_store::Days;
use dlo_sweep::{Custody, CustodyError};
use serde::Serialize;

use super::{
    Canary, Destination, Records, Redrive, Request, Source, check,
    openness::{Openness, first_open_day},
};

/// On top of every attempt's visibility timeout, for the consumer to poll and SQS to move it.
const CANARY_MARGIN: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Plan {
    /// Each chosen letter, and whether it is open.
    pub(super) chosen: HashMap<LetterKey, bool>,
    pub(super) segments: Vec<String>,
    pub(super) destinations: BTreeMap<QueueArn, Destination>,
    /// Letters for each destination. A discard has none.
    pub routes: BTreeMap<QueueArn, u64>,
    pub incidents: BTreeMap<IncidentId, u64>,
    pub in_queue: u64,
    /// Chosen letters that had left the queue, so that someone may have redriven them already.
    pub had_left: u64,
    /// Letters in the queue that SQS did not hand over.
    pub out_of_reach: u64,
    /// Whether those come within reach as the ones before them go, as in a FIFO group.
    pub reaches_more: bool,
    pub skipped: Skipped,
}

/// Letters that match, and are left out.
#[derive(Debug, Default, Serialize)]
pub struct Skipped {
    pub already_handled: u64,
    /// They left the queue for a cause unknown, or closed with age.
    pub no_longer_open: u64,
}

impl Plan {
    pub fn letters(&self) -> u64 {
        self.chosen.len() as u64
    }

    /// `None` when there is no canary.
    pub fn canary_wait(&self, redrive: &Redrive) -> Option<Duration> {
        let in_full = |Destination { facts, .. }: &Destination| {
            let attempts = facts.redrive_policy.as_ref().map_or(0, |it| it.max_receive_count);
            facts.visibility_timeout.unsigned_abs() * attempts + CANARY_MARGIN
        };
        match redrive.canary {
            Canary::Skip => None,
            Canary::Wait(wait) => Some(wait),
            Canary::WaitInFull => self.destinations.values().map(in_full).max(),
        }
    }

    /// Whether a letter that fails again comes back to `queue`, where it can be seen.
    pub fn returns_to(&self, queue: &QueueArn) -> bool {
        let leads_back = |it: &Destination| {
            it.facts.redrive_policy.as_ref().is_some_and(|it| it.dead_letter_queue == *queue)
        };
        self.destinations.values().all(leads_back)
    }

    /// Leaves out whatever has arrived since a person agreed to `approved`.
    pub fn confine_to(&mut self, approved: &Self) {
        self.chosen.retain(|key, _| approved.chosen.contains_key(key));
        self.out_of_reach = self.out_of_reach.min(approved.out_of_reach);
    }

    pub(super) fn destination(
        &self,
        record: &Record<'_>,
        redrive: &Redrive,
    ) -> Option<&Destination> {
        match &redrive.to {
            Some(to) => self.destinations.get(&to.facts.arn),
            None => self.destinations.get(&record.source_queue_arn.as_ref()?.parse().ok()?),
        }
    }

    /// Finds the record's destination, and checks that it would take it.
    pub(super) async fn route(
        &mut self,
        record: &Record<'_>,
        redrive: &Redrive,
        queues: &Queues,
    ) -> anyhow::Result<QueueArn> {
        let letter = || format!("letter {} of incident {}", record.message_id, record.incident_id);
        if self.destination(record, redrive).is_none() {
            let source = record.source_queue_arn.as_ref().and_then(|arn| arn.parse().ok());
            let destination = match (&redrive.to, source) {
                (Some(to), _) => to.clone(),
                (None, Some(source)) => {
                    let opened = queues.open(&QueueRef::Arn(source)).await;
                    let (queue, facts) = opened.with_context(|| {
                        format!(
                            "the source queue of {} cannot be used, so choose one with --to",
                            letter()
                        )
                    })?;
                    Destination { queue, facts }
                }
                (None, None) => bail!(
                    "SQS did not record a source queue for {}; choose one with --to",
                    letter()
                ),
            };
            self.destinations.insert(destination.facts.arn.clone(), destination);
        }
        let facts =
            &self.destination(record, redrive).context("the destination was just added")?.facts;
        match check::unfit(record, facts) {
            _ if facts.arn.as_str() == record.queue_arn => {
                bail!("the destination is the dead-letter queue itself; choose another with --to")
            }
            Some(why) => bail!("{} cannot be sent to `{}`: {why}", letter(), facts.arn.name()),
            None => Ok(facts.arn.clone()),
        }
    }
}

/// For a custody that holds all it can. Fails, before anything is sent, if any letter could not be.
pub async fn plan(
    queues: &Queues,
    custody: &mut Custody,
    request: &Request,
) -> anyhow::Result<Plan> {
    let is_edited = matches!(request.source, Source::Edited(_));
    let is_named = is_edited || !request.filter.message_ids.is_empty();
    let mut plan = Plan { out_of_reach: custody.out_of_reach(), ..Plan::default() };
    plan.reaches_more = custody.facts.arn.name().is_fifo() && !is_edited;
    if let Source::Edited(edited) = &request.source {
        require_archived(custody, edited).await?;
    }
    let mut openness = Openness::default();
    let mut records = candidates(custody, request).await?;
    let mut met = HashSet::new();

    while let Some((key, record)) = records.next(custody).await?
        && request.limit.is_none_or(|limit| plan.letters() < limit)
    {
        if !request.filter.matches(&record) || !met.insert(key) {
            continue;
        }
        let is_open = openness.is_open(custody, key, &record).await?;
        let is_kept = custody.tally.is_kept(key);
        match (custody.handled.get(&key), &request.source) {
            // A discard can be taken back, letter by letter.
            (Some(false), Source::Archive | Source::Edited(_)) if is_named => {}
            (Some(_), _) => {
                plan.skipped.already_handled += 1;
                continue;
            }
            // It may be in another reader's hands, and would then be sent twice.
            (None, _) if !is_open && is_kept && plan.out_of_reach > 0 => continue,
            (None, Source::Open) if !is_open => {
                plan.skipped.no_longer_open += 1;
                continue;
            }
            (None, _) => plan.had_left += u64::from(!is_open),
        }
        if let Some(redrive) = &request.redrive {
            let destination = plan.route(&record, redrive, queues).await?;
            *plan.routes.entry(destination).or_default() += 1;
        }
        plan.chosen.insert(key, is_open);
        plan.in_queue += u64::from(custody.holds(key));
        *plan.incidents.entry(record.incident_id).or_default() += 1;
        plan.segments
            .extend(records.segment().filter(|it| plan.segments.last() != Some(it)).cloned());
    }
    Ok(plan)
}

async fn candidates(custody: &Custody, request: &Request) -> Result<Records, CustodyError> {
    let counts = &custody.tally.counts;
    let mut days = request.filter.days(Some(counts));
    match &request.source {
        Source::Edited(records) => return Ok(Records::Edited(records.clone(), 0)),
        Source::Open => days.first = days.first.max(first_open_day(counts)),
        Source::Archive => {}
    }
    Records::archived_on(days, custody).await
}

/// An id that was edited too would send a letter and leave its original open.
async fn require_archived(custody: &mut Custody, edited: &[Record<'_>]) -> anyhow::Result<()> {
    let mut unknown: BTreeMap<_, _> = (edited.iter())
        .filter(|it| custody.tally.standing(LetterKey::of(&it.message_id)).is_none())
        .map(|it| (it.message_id.as_ref(), it.archived_at))
        .collect();
    let Some(first) = unknown.values().min().map(|at| at.plus(-HOUR)) else { return Ok(()) };
    let mut records =
        Records::archived_on(Days { first: Some(first), last: None }, custody).await?;
    while let Some(id) = unknown.keys().next().copied() {
        let (_, record) = records.next(custody).await?.with_context(|| {
            format!(
                "the archive has no letter `{id}`; leave `message_id` as `dlo letters` printed it"
            )
        })?;
        unknown.remove(record.message_id.as_ref());
    }
    Ok(())
}
