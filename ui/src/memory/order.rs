//! What a person has asked to be planned.

use dlo_frontend::input::redrive::To;
use dlo_model::{QueueRef, Record, ledger::Pace};
use dlo_operations::Operator;
use dlo_redrive::{Filter, LetterSource, Operation, RedriveOptions, Redriver, Request};

use crate::{address::QueueAddress, forms::PlanForm};

pub struct Order {
    pub address: QueueAddress,
    /// Two orders for one queue are the same if this is. It is the form, as it was sent.
    pub key: String,
    /// The page to go back to.
    pub came_from: String,
    pub task: Task,
}

pub enum Task {
    Redrive {
        source: LetterSource,
        filter: Filter,
        limit: Option<u64>,
        to: Option<To>,
        pace: Pace,
    },
    RedriveEdited {
        edit: Box<Edit>,
        to: Option<To>,
        pace: Pace,
    },
    Discard {
        filter: Filter,
        limit: Option<u64>,
    },
    /// The rest of the paused job that has this id.
    Continue(String),
}

pub struct Edit {
    pub original: Record<'static>,
    pub edited: Record<'static>,
    /// As they were typed, for going back to the form.
    pub options: PlanForm,
}

impl Order {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.address == other.address && self.key == other.key
    }

    pub fn edit(&self) -> Option<&Edit> {
        if let Task::RedriveEdited { edit, .. } = &self.task { Some(edit) } else { None }
    }

    pub async fn redriver<'o>(&self, operator: &'o Operator) -> anyhow::Result<Redriver<'o>> {
        let queue = QueueRef::Name(self.address.queue.clone());
        let redrive = async |to: &Option<To>, pace: &Pace| {
            let to = match to {
                Some(to) => Some(to.open(operator).await?),
                None => None,
            };
            anyhow::Ok(Operation::Redrive(Box::new(RedriveOptions { to, pace: *pace })))
        };
        let request = match &self.task {
            Task::Continue(id) => {
                let job = operator.viewer.job(id, Some(&queue)).await?;
                return Ok(operator.continuation(&job).await?);
            }
            Task::Redrive { source, filter, limit, to, pace } => Request {
                operation: redrive(to, pace).await?,
                source: source.clone(),
                filter: filter.clone(),
                limit: *limit,
            },
            Task::RedriveEdited { edit, to, pace } => Request {
                operation: redrive(to, pace).await?,
                source: LetterSource::Edited([edit.edited.clone()].into()),
                filter: Filter::default(),
                limit: None,
            },
            Task::Discard { filter, limit } => Request {
                operation: Operation::Discard,
                source: LetterSource::Open,
                filter: filter.clone(),
                limit: *limit,
            },
        };
        Ok(operator.redriver(operator.queue(&queue).await?, request))
    }
}
