//! Reading consumers' logs.

mod attribution;
mod errors;
mod properties;
mod recorded;
mod recording;
mod script;
