//! The wire: each service's own protocol, and `/_fake/…` for tests to set the scene.

mod control;
mod lambda;
mod logs;
mod reply;
mod s3;
mod s3_listing;
mod server;
mod sqs;
mod turns;

pub use server::serve;
