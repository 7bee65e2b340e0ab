//! What people do with `dlo`.

use std::{sync::Arc, time::Duration};

use dlo_model::{
    IncidentId, QueueRef,
    ledger::{Pace, Waves},
};
use dlo_operations::{OperationError, Operator, Viewer};
use dlo_redrive::{Filter, LetterSource, Operation, Outcome, Plan, RedriveOptions, Request};
use dlo_sweep::{Policy, Progress};
use tokio::time::sleep;

use super::{
    deployment::Stack,
    process::Process,
    trace::{Errand, Role},
};

const TIME_AT_PROMPT: Duration = Duration::from_secs(45);

impl Stack {
    /// `dlo redrive` or `dlo discard`.
    pub async fn carry_out(&self, errand: Errand) {
        let (process, operator) = self.start_dlo(Role::Person(errand.clone()));
        let work = async {
            let queue = operator.queue(&self.queue_ref()).await?;
            let (redriver, mut outcome) =
                (operator.redriver(queue, request_of(&errand)), Outcome::default());
            if errand.is_asked_first {
                let plan = redriver.plan().await?;
                sleep(TIME_AT_PROMPT).await;
                redriver.carry_out(&plan, &mut outcome).await?;
            } else {
                redriver.run(|_| {}, &mut outcome).await?;
            }
            Ok::<_, OperationError>(outcome)
        };
        if let Some(ended) = process.perform(Box::pin(work)).await {
            process.note(format_args!("ends with {ended:?}"));
            process.put_late();
        }
    }

    pub async fn rebuild(&self) {
        let (process, operator) = self.start_dlo(Role::Rebuild);
        let work =
            async { operator.rebuild(&operator.queue(&self.queue_ref()).await?, None).await };
        if let Some(ended) = process.perform(Box::pin(work)).await {
            process.note(format_args!("ends with {:?}", ended.map(|rebuilt| rebuilt.letters)));
        }
    }

    /// `dlo redrive` as far as its question, for when nothing goes wrong.
    pub async fn plan(&self, errand: &Errand) -> Plan {
        let (_, operator) = self.start_dlo(Role::Onlooker);
        let queue = operator.queue(&self.queue_ref()).await.unwrap();
        operator.redriver(queue, request_of(errand)).plan().await.unwrap()
    }

    /// For when nothing goes wrong.
    pub async fn mute(&self, incident: IncidentId) {
        let (_, operator) = self.start_dlo(Role::Onlooker);
        operator.mute(&incident.to_string(), None, None).await.unwrap();
    }

    fn start_dlo(&self, role: Role) -> (Arc<Process>, Operator) {
        let (process, queues, store) = self.start(role, Duration::from_hours(24));
        let viewer =
            Viewer { queues, store, policy: Policy::default(), deadline: process.deadline };
        (process, Operator::new(viewer, "ana".to_owned(), Progress::default(), Arc::new(|_| {})))
    }

    fn queue_ref(&self) -> QueueRef {
        QueueRef::Name(self.dlq.clone())
    }
}

fn request_of(errand: &Errand) -> Request {
    let redrive = |rate: u8| {
        Operation::Redrive(Box::new(RedriveOptions {
            to: None,
            pace: Pace {
                per_second: rate.into(),
                waves: if errand.has_canary { Waves::WaitInFull } else { Waves::None },
                max_returns: 5,
            },
        }))
    };
    Request {
        operation: errand.rate.map_or(Operation::Discard, redrive),
        source: if errand.is_from_archive { LetterSource::Archive } else { LetterSource::Open },
        filter: Filter { incidents: vec![errand.incident.to_string()], ..Filter::default() },
        limit: errand.limit,
    }
}
