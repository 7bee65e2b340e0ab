//! Work that holds a queue or a lease, and so must not end when a tab is closed.

use std::sync::Arc;

use dlo_sweep::Progress;
use tokio::{
    runtime::Handle,
    sync::oneshot,
    task::{JoinHandle, spawn_blocking},
};

use super::mutex::Mutex;

#[derive(Clone, Default)]
pub struct Workers(Arc<Mutex<Vec<Worker>>>);

struct Worker {
    progress: Progress,
    thread: JoinHandle<()>,
}

impl Workers {
    /// Each gets a thread, as a command has in the terminal, since a sweep computes for seconds at
    /// a time. `work` is stopped through `progress`. Its result need not be awaited.
    pub fn start<T: Send + 'static>(
        &self,
        progress: Progress,
        work: impl AsyncFnOnce() -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, result) = oneshot::channel();
        let thread = spawn_blocking(move || {
            // Nobody may be waiting any more.
            let _ = sender.send(Handle::current().block_on(Box::pin(work())));
        });
        let mut workers = self.0.lock();
        workers.retain(|worker| !worker.thread.is_finished());
        workers.push(Worker { progress, thread });
        result
    }

    pub async fn stop_all(&self) {
        // A request that was under way can start one more.
        loop {
            let workers = std::mem::take(&mut *self.0.lock());
            if workers.is_empty() {
                return;
            }
            workers.iter().for_each(|worker| worker.progress.stop());
            futures::future::join_all(workers.into_iter().map(|worker| worker.thread)).await;
        }
    }
}
