//! An action that takes a moment, and that a request waits for.

use std::sync::Arc;

use dlo_frontend::begin;
use dlo_operations::Operator;
use dlo_sweep::Progress;

use crate::{app::App, problem::Problem, source::Source};

/// It goes on to its end even if the browser stops waiting, because it may hold the queue's lease.
pub async fn act(
    app: &App,
    source: &Source,
    action: impl AsyncFnOnce(Operator) -> anyhow::Result<()> + Send + 'static,
) -> Result<(), Problem> {
    let (connection, progress) = (source.connection.clone(), Progress::default());
    let done = app.workers.start(progress.clone(), async move || {
        action(connection.operator(begin(), progress, Arc::new(drop)).await?).await
    });
    Ok(done.await??)
}
