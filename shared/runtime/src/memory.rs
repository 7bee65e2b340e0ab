//! The allocator of every binary. With the system's, a sixth of a sweep's CPU goes to allocating.

use mimalloc::{MiMalloc, sys::mi_option_purge_delay};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// Trades a twelfth more CPU for a fifth less memory. By default freed pages are kept for a second.
pub fn release_eagerly() {
    mimalloc::option_set(mi_option_purge_delay, 0);
}
