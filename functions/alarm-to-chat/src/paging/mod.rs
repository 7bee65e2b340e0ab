//! Doing what the pager is owed.

mod reconciler;
mod run;

pub use run::run;
