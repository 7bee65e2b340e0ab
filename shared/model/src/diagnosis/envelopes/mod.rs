//! The envelopes that letters arrive in, one file each. To add one, list it here and in `known.rs`.

mod active_job;
mod celery;
mod cloud_events;
mod cloudwatch_logs;
mod eventbridge;
mod lambda;
mod laravel;
mod mass_transit;
mod nservicebus;
mod s3_event;
mod s3_pointer;
mod sns;
mod spring;
mod step_functions;
mod stream_failure;
mod symfony;
pub mod usual;

mod attributes;
mod inside;
mod known;

pub use attributes::Attributes;
pub use inside::Inside;
pub use known::{open, read_attributes};
