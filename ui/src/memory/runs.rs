//! The plans and jobs that were begun on this server.

use std::sync::Arc;

use dlo_frontend::{Connection, Place, failure::usage};
use dlo_model::ledger::JobId;
use dlo_sweep::Patience;

use super::{Ending, Order, Phase, Run, Workers, mutex::Mutex};

/// Each holds a thread, and its plan in memory.
const UNFINISHED_MAX_RUNS: usize = 20;
const RUNS_KEPT: usize = 100;

pub struct Runs {
    workers: Workers,
    log_group: Option<String>,
    /// Oldest first.
    all: Mutex<Vec<Arc<Run>>>,
}

impl Runs {
    pub fn new(workers: Workers, log_group: Option<String>) -> Self {
        Self { workers, log_group, all: Mutex::default() }
    }

    /// If the same order is being planned or carried out, as after a double click, it gives that run.
    pub fn begin(&self, order: Order, connection: Arc<Connection>) -> anyhow::Result<Arc<Run>> {
        let mut all = self.all.lock();
        let is_under_way = |run: &Run| matches!(run.phase(), Phase::Planning | Phase::Approved);
        if let Some(same) = all.iter().find(|run| run.order.is_same_as(&order) && is_under_way(run))
        {
            return Ok(same.clone());
        }
        make_room(&mut all)?;
        let run = Arc::new(Run::new(order));
        all.push(run.clone());
        let (its_run, logs) =
            (run.clone(), connection.logs(self.log_group.clone(), Patience::LooksAgain));
        self.workers
            .start(run.progress.clone(), async move || its_run.conduct(connection, logs).await);
        Ok(run)
    }

    /// Gives the run that is carried out. That is another if a second tab was first with the order.
    pub fn approve(&self, run: Arc<Run>) -> Arc<Run> {
        let all = self.all.lock();
        let is_first = |other: &&Arc<Run>| {
            other.order.is_same_as(&run.order) && other.phase() == Phase::Approved
        };
        if let Some(first) = all.iter().find(is_first) {
            run.decline();
            return first.clone();
        }
        run.answer(Phase::Approved);
        if run.phase() == Phase::Approved {
            // Otherwise a tab that was left open could start it again after it has been stopped.
            let twins = all.iter().filter(|other| other.order.is_same_as(&run.order));
            twins.for_each(|twin| twin.answer(Phase::Ended(Ending::Expired)));
        }
        run
    }

    pub fn get(&self, id: &str) -> Option<Arc<Run>> {
        self.all.lock().iter().find(|run| run.id == id).cloned()
    }

    /// Whether the last that was begun in this place has failed, perhaps for its credentials.
    pub fn has_just_failed(&self, place: &Place) -> bool {
        let all = self.all.lock();
        let last = all.iter().rfind(|run| run.order.address.place == *place);
        last.is_some_and(|run| matches!(run.phase(), Phase::Ended(Ending::Failed(_))))
    }

    /// The latest in which this server ran the job.
    pub fn of_job(&self, job: JobId) -> Option<Arc<Run>> {
        let all = self.all.lock();
        all.iter().rfind(|run| run.job() == Some(job) && run.state().plan.is_some()).cloned()
    }
}

fn make_room(all: &mut Vec<Arc<Run>>) -> anyhow::Result<()> {
    let has_ended = |run: &Run| matches!(run.phase(), Phase::Ended(_));
    if all.iter().filter(|run| !has_ended(run)).count() >= UNFINISHED_MAX_RUNS {
        let Some(oldest) = all.iter().find(|run| matches!(run.phase(), Phase::Asking(_))) else {
            return Err(usage(format!(
                "{UNFINISHED_MAX_RUNS} jobs are under way here; wait for one to end, or stop one"
            )));
        };
        oldest.answer(Phase::Ended(Ending::Expired));
    }
    if all.len() >= RUNS_KEPT
        && let Some(oldest) = all.iter().position(|run| has_ended(run))
    {
        all.remove(oldest);
    }
    Ok(())
}
