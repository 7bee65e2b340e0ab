//! What the three functions share: their events, the serve loop and metrics.

pub mod metrics;

mod serve;
mod tasks;

pub use serve::{serve, serve_with_check};
pub use tasks::{Failure, Retries, Task, nudged};

/// With the system's allocator, a sixth of a sweep's CPU goes to allocating.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
