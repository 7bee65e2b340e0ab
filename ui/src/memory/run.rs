//! One order from its plan to its outcome: what `dlo redrive` is in a terminal.

use std::{sync::Arc, time::Duration};

use dlo_frontend::{Connection, begin, failure, words};
use dlo_model::{Moment, ledger::JobId};
use dlo_redrive::{Outcome, RedriveError, Update};
use dlo_sweep::{LogAccess, Progress};
use jiff::{SignedDuration, Timestamp};
use tokio::time::sleep;

use super::{Order, mutex::Mutex, random_id};

/// A plan that waits for longer no longer says what is in the queue.
const LONGEST_WAIT_FOR_ANSWER: SignedDuration = SignedDuration::from_mins(15);
const POLL: Duration = Duration::from_millis(50);

pub struct Run {
    pub id: String,
    pub order: Order,
    pub progress: Progress,
    state: Mutex<State>,
}

#[derive(Clone, Default)]
pub struct State {
    pub phase: Phase,
    /// In the terminal's words, once it has been made.
    pub plan: Option<String>,
    pub job: Option<JobId>,
    /// What the terminal would have said meanwhile.
    pub notes: Vec<(Timestamp, String)>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Planning,
    /// With the words of the button that approves.
    Asking(String),
    Approved,
    Ended(Ending),
}

#[derive(Clone, PartialEq, Eq)]
pub enum Ending {
    NothingToDo,
    Declined,
    Expired,
    /// With the outcome in words.
    Done(String),
    Failed(String),
}

impl Run {
    pub fn new(order: Order) -> Self {
        Self { id: random_id(), order, progress: Progress::default(), state: Mutex::default() }
    }

    pub fn address(&self) -> String {
        format!("/plans/{}", self.id)
    }

    pub fn state(&self) -> State {
        self.state.lock().clone()
    }

    pub fn phase(&self) -> Phase {
        self.state.lock().phase.clone()
    }

    pub fn job(&self) -> Option<JobId> {
        self.state.lock().job
    }

    /// Only the first answer counts, so a second click changes nothing.
    pub(super) fn answer(&self, next: Phase) {
        let mut state = self.state.lock();
        if matches!(state.phase, Phase::Asking(_)) {
            state.phase = next;
        }
    }

    pub fn decline(&self) {
        self.answer(Phase::Ended(Ending::Declined));
    }

    pub(super) async fn conduct(self: Arc<Self>, connection: Arc<Connection>, logs: LogAccess) {
        let ending = match self.plan_ask_and_carry_out(&connection, logs).await {
            Ok(ending) => ending,
            Err(error) => Ending::Failed(failure::describe(&error)),
        };
        self.state.lock().phase = Phase::Ended(ending);
    }

    async fn plan_ask_and_carry_out(
        self: &Arc<Self>,
        connection: &Connection,
        logs: LogAccess,
    ) -> anyhow::Result<Ending> {
        let (run, deadline) = (self.clone(), begin());
        let observer = Arc::new(move |update| run.note(&update, deadline.now()));
        let operator = connection.operator(deadline, self.progress.clone(), observer).await?;
        let operator = operator.with_logs(logs);
        let redriver = self.order.redriver(&operator).await?;
        let (plan, request) = match redriver.plan().await {
            Err(error @ RedriveError::JobIsRunning { job, .. }) => {
                // The page to show is that job's.
                self.state.lock().job = Some(job);
                return Err(error.into());
            }
            plan => (plan?, &redriver.request),
        };
        let masker = connection.renderer(deadline.now()).masker;
        self.state.lock().plan = Some(words::plan::describe(&plan, request, masker));
        if plan.letters() == 0 && plan.continues.is_none() {
            return Ok(Ending::NothingToDo);
        }

        if let Phase::Ended(ending) = self.ask(words::plan::proposal(&plan, request)).await {
            return Ok(ending);
        }
        let mut outcome = Outcome::default();
        let done = redriver.carry_out(&plan, &mut outcome).await;
        let summary = words::outcome::summary(&outcome, request);
        Ok(match done {
            Ok(()) => Ending::Done(summary),
            Err(error) => {
                Ending::Failed(format!("{}. {summary}", failure::describe(&error.into())))
            }
        })
    }

    /// The queue is not held while a person thinks.
    async fn ask(&self, question: String) -> Phase {
        self.state.lock().phase = Phase::Asking(question);
        // By the wall clock, which also runs while a laptop sleeps.
        let expires_at = begin().now().plus(LONGEST_WAIT_FOR_ANSWER);
        while matches!(self.phase(), Phase::Asking(_)) {
            sleep(POLL).await;
            if self.progress.is_stopped() || begin().now() >= expires_at {
                self.answer(Phase::Ended(Ending::Expired));
            }
        }
        self.phase()
    }

    fn note(&self, update: &Update, now: Timestamp) {
        let mut state = self.state.lock();
        if let Update::JobBegan(job) = update {
            state.job = Some(*job);
        } else {
            state.notes.extend(words::update::describe(update).map(|text| (now, text)));
        }
    }
}
