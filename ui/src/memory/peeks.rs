//! Queues that were read as `dlo peek` reads them, where there is no stack.

use std::{collections::HashMap, sync::Arc, time::Duration};

use dlo_frontend::{Connection, begin, failure};
use dlo_model::{QueueRef, ledger::Reason};
use dlo_operations::{Peek, Peeked};
use dlo_sweep::{Patience, Progress};

use super::{Workers, mutex::Mutex};
use crate::address::QueueAddress;

/// As `dlo peek` has it by default.
const LONGEST_READING: Duration = Duration::from_mins(2);

#[derive(Clone)]
pub enum PeekState {
    Reading(Progress),
    Read(Arc<Peeked>),
    Failed(String),
}

pub struct Peeks {
    workers: Workers,
    log_group: Option<String>,
    states: Arc<Mutex<HashMap<QueueAddress, PeekState>>>,
}

impl Peeks {
    pub fn new(workers: Workers, log_group: Option<String>) -> Self {
        Self { workers, log_group, states: Arc::default() }
    }

    pub fn state(&self, address: &QueueAddress) -> Option<PeekState> {
        self.states.lock().get(address).cloned()
    }

    pub fn forget(&self, address: &QueueAddress) {
        self.states.lock().remove(address);
    }

    /// Nothing more happens if the queue is being read already.
    pub fn begin(&self, address: QueueAddress, connection: Arc<Connection>, queue: QueueRef) {
        let mut all = self.states.lock();
        if matches!(all.get(&address), Some(PeekState::Reading(_))) {
            return;
        }
        let progress = Progress::default();
        all.insert(address.clone(), PeekState::Reading(progress.clone()));
        let (states, log_group) = (self.states.clone(), self.log_group.clone());
        self.workers.start(progress.clone(), async move || {
            let peek = Peek {
                queues: connection.queues.clone(),
                policy: connection.policy.clone(),
                logs: connection.logs(log_group, Patience::OneLook),
                timeout: LONGEST_READING,
                progress,
            };
            let state = match peek.run(&queue, begin()).await {
                Ok(Peeked { report, .. }) if report.reason.is_some_and(Reason::is_failure) => {
                    PeekState::Failed(report.detail.unwrap_or_default())
                }
                Ok(peeked) => PeekState::Read(Arc::new(peeked)),
                Err(error) => PeekState::Failed(failure::describe(&error.into())),
            };
            states.lock().insert(address, state);
        });
    }
}
