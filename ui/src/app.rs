//! What every page can reach.

use std::sync::Arc;

use dlo_frontend::{Answers, Connection, Place, begin};
use dlo_model::QueueRef;
use dlo_operations::OperationError;
use dlo_runtime::aws::Fault;

use crate::{
    Options,
    address::{QueueAddress, place_name},
    memory::{Connections, Order, Peeks, Runs, Searches, Workers},
    problem::Problem,
};

pub struct App {
    pub options: Options,
    pub connections: Connections,
    pub searches: Searches,
    pub runs: Runs,
    pub peeks: Peeks,
    pub workers: Workers,
}

impl App {
    pub fn new(options: Options) -> Self {
        let workers = Workers::default();
        Self {
            connections: Connections::new(&options),
            searches: Searches::default(),
            runs: Runs::new(workers.clone(), options.log_group.clone()),
            peeks: Peeks::new(workers.clone(), options.log_group.clone()),
            workers,
            options,
        }
    }

    pub fn place(&self, name: &str) -> Result<&Place, Problem> {
        self.options.places.iter().find(|place| place_name(place) == name).ok_or_else(|| {
            let why = "This `dlo ui` was not started with that `--profile` and `--region`.";
            Problem::not_found(why)
        })
    }

    /// What to call a place. With only one, nothing is said of it.
    pub fn label(&self, place: &Place) -> Option<String> {
        (self.options.places.len() > 1).then(|| place.to_string())
    }

    /// The queue that `dlo ui` was opened on.
    pub fn only_queue(&self) -> Option<&QueueRef> {
        self.options.queue.as_ref()
    }

    /// A place that fails is connected to afresh the next time, since its credentials may be new.
    pub async fn ask_each_place<T, F: Future<Output = anyhow::Result<T>>>(
        &self,
        work: impl Fn(Arc<Connection>) -> F,
    ) -> Answers<T> {
        let connect = |place| self.connections.get(place);
        let answers = Answers::gather(&self.options.places, connect, work).await;
        answers.failures.iter().for_each(|(place, _)| self.connections.forget(place));
        answers
    }

    /// Plans an order, and returns the address of its page.
    pub async fn plan(&self, order: Order) -> anyhow::Result<String> {
        let place = &order.address.place;
        if self.runs.has_just_failed(place) {
            // The person may have taken another role since.
            self.connections.forget(place);
        }
        let connection = self.connections.get(place.clone()).await?;
        Ok(self.runs.begin(order, connection)?.address())
    }

    /// If anything else is wrong, the first page says so.
    pub async fn peek_if_no_stack(&self) {
        let (Some(queue), [place]) = (self.only_queue(), &self.options.places[..]) else { return };
        let Ok(connection) = self.connections.get(place.clone()).await else { return };
        if connection.viewer(begin()).await.is_err_and(|error| has_no_stack(&error)) {
            self.peeks.begin(QueueAddress::new(place, queue.name()), connection, queue.clone());
        }
    }
}

/// Someone who may not look for stacks can still peek.
pub fn has_no_stack(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        Some(OperationError::NoStack) => true,
        Some(OperationError::CannotFindStack(error)) => error.fault() == Fault::Forbidden,
        _ => false,
    }
}
