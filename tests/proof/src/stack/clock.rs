use tokio::{runtime::Builder, task::LocalSet};

/// Runs `work` on a clock that jumps ahead whenever everything is waiting.
pub fn on_virtual_clock<T>(work: impl Future<Output = T>) -> T {
    let runtime = Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    LocalSet::new().block_on(&runtime, work)
}
