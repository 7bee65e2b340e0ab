//! Making a job of an approved plan, or taking up a paused one.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use dlo_model::{
    LetterKey,
    ledger::{ActionKind, ChosenAs, IndexEntry, JobEnding, JobId, JobRunner, PageSummary},
};
use dlo_store::{IndexReader, Lease};
use dlo_sweep::QueueLock;

use super::{
    pending::PendingLetters,
    state::{Behind, Runner, StoredJob, attend},
};
use crate::{
    Outcome, Plan, Purpose, QueueLocker, RedriveError, Request,
    destination::Sender,
    eligibility::{Breadth, Exclusion, InQueue, eligibility},
    plan::ChosenLetter,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Archived,
    Kept,
    LeftOut(Exclusion),
}

impl<'a> Runner<'a> {
    /// Nothing, if others have taken every letter since the plan, so that there is no job to make.
    pub async fn begin(
        locker: &'a QueueLocker,
        (request, plan): (&'a Request, &'a Plan),
        (id, lease): (JobId, Lease<JobRunner>),
        outcome: &'a mut Outcome,
    ) -> Result<Option<Self>, RedriveError> {
        let work = async |lock: &mut QueueLock| {
            let mut taken = HashSet::new();
            if plan.continues.is_none() {
                taken = letters_of_others(locker, plan, lock).await?;
                if is_overtaken(plan, &taken, lock).await? {
                    return Ok((None, lock.index(), taken));
                }
                approve(locker, (request, plan), id, &taken, lock).await?;
            }
            attend(lock, id, locker.deadline.now());
            lock.commit().await?;
            Ok((Some(StoredJob::of(id, lock)?), lock.index(), taken))
        };
        let (stored, index, taken) = locker.hold(&plan.queue, Purpose::Ledger, work).await?;

        let standings = read_standings(plan, index).await?;
        let (mut archived, mut kept) = (Vec::new(), Vec::new());
        for (letter, standing) in plan.chosen.iter().zip(standings) {
            match standing {
                Standing::LeftOut(Exclusion::NoLongerOpen) => outcome.not_reached += 1,
                Standing::LeftOut(_) => outcome.already_handled += 1,
                _ if taken.contains(&letter.key) => outcome.in_another_job += 1,
                Standing::Archived => archived.push(letter),
                Standing::Kept => kept.push(letter),
            }
        }
        let Some(stored) = stored else { return Ok(None) };
        let per_second = request.redrive().map_or(f64::MAX, |options| options.pace.per_second);
        let behind = if plan.reaches_more { plan.out_of_reach } else { 0 };
        Ok(Some(Self {
            archived: PendingLetters::new(archived, request, &locker.store, plan.queue.name()),
            behind: Behind { letters: behind, passed_over: taken },
            routes: plan.routes.clone(),
            sender: Sender::new(per_second, locker.for_next_turn()),
            is_all_processed: false,
            copies: VecDeque::new(),
            locker,
            request,
            plan,
            outcome,
            lease,
            stored,
            kept,
        }))
    }
}

/// The plan's letters that other unfinished jobs have. The jobs that it replaces end here.
async fn letters_of_others(
    locker: &QueueLocker,
    plan: &Plan,
    lock: &mut QueueLock,
) -> Result<HashSet<LetterKey>, RedriveError> {
    let queue = plan.queue.name();
    let mut taken = HashSet::new();
    for (id, job) in lock.counts().jobs.clone().into_iter().filter(|(_, job)| job.end.is_none()) {
        if plan.replaces.contains(&id) {
            match locker.take_job(queue, id).await {
                Ok(lease) => {
                    locker.end_job(lock, id, JobEnding::Replaced).await?;
                    lease.release(&JobRunner {}).await?;
                    continue;
                }
                // Someone has continued it while the plan was being read.
                Err(RedriveError::JobIsRunning { .. }) => {}
                Err(error) => return Err(error),
            }
        } else if job.approval <= plan.journal_at {
            continue;
        }
        taken.extend(locker.approval_of(queue, id, &job).await?.keys());
    }
    Ok(taken)
}

/// Whether each of the plan's letters has been handled since, or is another job's. That is so when
/// one plan is approved in two places.
async fn is_overtaken(
    plan: &Plan,
    taken: &HashSet<LetterKey>,
    lock: &mut QueueLock,
) -> Result<bool, RedriveError> {
    if lock.counts().actions <= plan.journal_at {
        return Ok(false);
    }
    lock.commit().await?;
    let standings = read_standings(plan, lock.index()).await?;
    Ok(plan.chosen.iter().zip(standings).all(|(letter, standing)| {
        taken.contains(&letter.key) || matches!(standing, Standing::LeftOut(_))
    }))
}

async fn approve(
    locker: &QueueLocker,
    (request, plan): (&Request, &Plan),
    id: JobId,
    taken: &HashSet<LetterKey>,
    lock: &mut QueueLock,
) -> Result<(), RedriveError> {
    let approval = plan.approval(request, |letter| !taken.contains(&letter.key));
    let edits = request.edits();
    if !edits.is_empty() {
        // A letter may have been erased since the plan, and its edit must not be stored then.
        let standings = read_standings(plan, lock.index()).await?;
        let approved: Vec<_> = (plan.chosen.iter().zip(standings))
            .filter(|(_, standing)| *standing != Standing::LeftOut(Exclusion::AlreadyHandled))
            .filter(|(letter, _)| !taken.contains(&letter.key))
            .filter_map(|(letter, _)| edits.get(&letter.key).copied())
            .collect();
        locker.store.put_edits(plan.queue.name(), id, &approved).await?;
    }
    // The journal takes an entry from anyone, so it cannot turn away a lost lease.
    lock.confirm().await?;
    lock.record(&locker.person, Some(id), ActionKind::Approve(Box::new(approval))).await?;
    let revision = lock.next_revision();
    lock.ledger.writer.counts.jobs.entry(id).and_modify(|job| job.first_revision = revision);
    Ok(())
}

/// Reads each letter's status again, since the plan may be minutes old.
async fn read_standings(
    plan: &Plan,
    mut index: IndexReader,
) -> Result<Vec<Standing>, RedriveError> {
    let positions: HashMap<_, _> =
        plan.chosen.iter().enumerate().map(|(at, it)| (it.key, at)).collect();
    let segments: BTreeSet<_> = plan.chosen.iter().map(|letter| &letter.segment).collect();
    // A letter that was stored and never committed has no entry, and is open only in the queue.
    let without_entry = |letter: &ChosenLetter| match letter.chosen_as {
        ChosenAs::Open => Standing::Kept,
        ChosenAs::Closed | ChosenAs::Discarded => Standing::Archived,
    };
    let mut standings: Vec<_> = plan.chosen.iter().map(without_entry).collect();
    let visit = |entry: &IndexEntry| {
        if let Some(&at) = positions.get(&entry.key()) {
            standings[at] = standing_of(&plan.chosen[at], entry);
        }
    };
    let has_any = |page: &PageSummary| segments.iter().any(|segment| page.covers(segment));
    index.scan(has_any, visit).await?;
    Ok(standings)
}

fn standing_of(letter: &ChosenLetter, entry: &IndexEntry) -> Standing {
    match eligibility(entry, InQueue::Maybe, Breadth::of(letter.chosen_as)) {
        Err(exclusion) => Standing::LeftOut(exclusion),
        // One that was chosen as closed is one that the plan saw the queue not to have.
        Ok(_) if entry.is_kept() && letter.chosen_as == ChosenAs::Open => Standing::Kept,
        Ok(_) => Standing::Archived,
    }
}
