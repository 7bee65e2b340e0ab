//! The envelopes that letters arrive in, one file each. To add one, list it here and in `known.rs`,
//! and read first how `findings.rs` keeps fingerprints the same.

mod active_job;
mod celery;
mod cloud_events;
mod cloudwatch_logs;
mod dramatiq;
mod eventbridge;
mod lambda;
mod laravel;
mod mass_transit;
mod nservicebus;
mod rebus;
mod s3_event;
mod s3_pointer;
mod shoryuken;
mod sns;
mod spring;
mod step_functions;
mod stream_failure;
mod symfony;
mod symfony_php;
mod taskiq;
pub mod usual;
pub mod xml;

mod attributes;
mod inside;
mod known;
mod named;

pub use attributes::Attributes;
pub use inside::Inside;
pub use known::{open, open_added, read_attributes, read_text};
