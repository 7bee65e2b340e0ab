//! Reading consumers' logs.

mod recorded;
mod recording;
