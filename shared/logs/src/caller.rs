//! Makes a search's calls: at a steady pace, within its budget, and again when they fail.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use dlo_runtime::{
    Deadline,
    aws::{AwsError, Fault},
};
use jiff::Timestamp;
use tokio::time::Instant;

use crate::{
    api::{Api, Filter, Page},
    request::Budget,
    result::Trouble,
};

/// Some Regions allow an account only five calls a second.
const SHORTEST_GAP: Duration = Duration::from_millis(210);
const LONGEST_GAP: Duration = Duration::from_secs(4);
const MAX_THROTTLES_IN_A_ROW: u32 = 8;
const MAX_TRIES: u32 = 3;

/// Spaces out the calls of every search that shares it.
#[derive(Default)]
pub struct Pacer {
    last_call: tokio::sync::Mutex<Option<Instant>>,
}

/// The calls that one step of a search may still make.
pub struct Share(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    ShareSpent,
    /// The budget has ended, or Logs will not answer.
    SearchOver,
}

pub struct Caller<'a> {
    api: &'a dyn Api,
    pacer: &'a Pacer,
    deadline: Deadline,
    state: Mutex<State>,
}

struct State {
    calls_left: u32,
    gap: Duration,
    throttles_in_a_row: u32,
    was_throttled: bool,
    /// Once this is set, no more calls are made.
    refusal: Option<Trouble>,
}

impl<'a> Caller<'a> {
    pub fn new(api: &'a dyn Api, pacer: &'a Pacer, budget: &Budget) -> Self {
        let state = State {
            calls_left: budget.calls,
            gap: SHORTEST_GAP,
            throttles_in_a_row: 0,
            was_throttled: false,
            refusal: None,
        };
        Self { api, pacer, deadline: budget.deadline, state: Mutex::new(state) }
    }

    pub fn now(&self) -> Timestamp {
        self.deadline.now()
    }

    pub fn calls_left(&self) -> u32 {
        self.state().calls_left
    }

    /// The calls that are left and that there is still time for.
    pub fn calls_in_reach(&self) -> u32 {
        let in_time = self.deadline.remaining().as_millis() / SHORTEST_GAP.as_millis();
        self.calls_left().min(u32::try_from(in_time).unwrap_or(u32::MAX))
    }

    pub fn trouble(&self) -> Option<Trouble> {
        let state = self.state();
        state.refusal.clone().or(state.was_throttled.then_some(Trouble::Throttled))
    }

    /// Retries count against the budget, and not against the share.
    pub async fn page(&self, filter: Filter<'_>, share: &mut Share) -> Result<Page, Stop> {
        share.0 = share.0.checked_sub(1).ok_or(Stop::ShareSpent)?;
        self.deadline.limit(self.call(filter)).await.unwrap_or(Err(Stop::SearchOver))
    }

    async fn call(&self, filter: Filter<'_>) -> Result<Page, Stop> {
        let mut failures = 0;
        loop {
            self.take_turn().await?;
            let reply = self.api.filter(filter).await;
            let mut state = self.state();
            match reply.map_err(|error| trouble_of(&error)) {
                Ok(page) => {
                    state.throttles_in_a_row = 0;
                    state.gap = SHORTEST_GAP.max(state.gap * 3 / 4);
                    return Ok(page);
                }
                Err(Trouble::Throttled) if state.throttles_in_a_row < MAX_THROTTLES_IN_A_ROW => {
                    state.throttles_in_a_row += 1;
                    state.was_throttled = true;
                    state.gap = LONGEST_GAP.min(state.gap * 2);
                }
                Err(Trouble::Failed(_)) if failures + 1 < MAX_TRIES => failures += 1,
                Err(trouble) => state.refusal = Some(trouble),
            }
        }
    }

    async fn take_turn(&self) -> Result<(), Stop> {
        let mut last_call = self.pacer.last_call.lock().await;
        let gap = {
            let mut state = self.state();
            if state.refusal.is_some() || self.deadline.remaining().is_zero() {
                return Err(Stop::SearchOver);
            }
            state.calls_left = state.calls_left.checked_sub(1).ok_or(Stop::SearchOver)?;
            state.gap
        };
        if let Some(last_call) = *last_call {
            tokio::time::sleep_until(last_call + gap).await;
        }
        *last_call = Some(Instant::now());
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn trouble_of(error: &AwsError) -> Trouble {
    match error.fault() {
        Fault::Forbidden => Trouble::Denied,
        Fault::Missing => Trouble::Missing,
        _ if error.code.contains("Throttl") || error.code == "HTTP 429" => Trouble::Throttled,
        // The code is a general one, and only the message tells.
        _ if error.message.contains("Standard log class") => Trouble::InfrequentAccess,
        _ => Trouble::Failed(error.code.clone()),
    }
}
