//! What every command starts from.

use std::sync::Arc;

use dlo_frontend::{Connection, begin};
use dlo_model::{QueueRef, wording::Renderer};
use dlo_operations::{Operator, Viewer};
use dlo_runtime::Deadline;
use dlo_sweep::Progress;

use crate::{arguments::Global, interrupt, progress};

pub struct Context {
    pub connection: Arc<Connection>,
    pub json: bool,
    pub deadline: Deadline,
    pub progress: Progress,
}

impl Context {
    pub async fn new(global: Global, queue: Option<&QueueRef>) -> anyhow::Result<Self> {
        let connection = Connection::open(&global.only_place()?, global.archive()?, queue).await?;
        Ok(Self::of(Arc::new(connection), &global))
    }

    pub fn of(connection: Arc<Connection>, global: &Global) -> Self {
        Self { connection, json: global.json, deadline: begin(), progress: Progress::default() }
    }

    pub async fn viewer(&self) -> anyhow::Result<Viewer> {
        self.connection.viewer(self.deadline).await
    }

    pub async fn operator(&self) -> anyhow::Result<Operator> {
        let observer = progress::observer(self.progress.clone());
        self.connection.operator(self.deadline, self.progress.clone(), observer).await
    }

    pub fn renderer(&self) -> Renderer<'_> {
        self.connection.renderer(self.deadline.now())
    }

    /// From now on the first Ctrl-C asks the work to stop cleanly, and the second ends the process.
    pub fn stop_on_interrupt(&self) {
        tokio::spawn(interrupt::stop_then_exit(self.progress.clone()));
    }
}
