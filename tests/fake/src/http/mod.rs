//! The wire: SQS's JSON, S3's REST, and `/_fake/…` for tests to set the scene.

mod control;
mod reply;
mod s3;
mod server;
mod sqs;

pub use server::serve;
