//! SQS and S3 for tests: fast, counting every request, and as unkind as the real ones can be.
//!
//! A [`World`] is plain state. [`Cloud`] adds a clock and long polls, and [`serve`] speaks HTTP.

mod bucket;
mod cloud;
mod faults;
mod http;
mod messages;
mod move_task;
mod moves;
mod objects;
mod queue;
mod refusal;
mod world;

pub use bucket::{Bucket, StoredObject};
pub use cloud::Cloud;
pub use faults::Faults;
pub use http::serve;
pub use messages::Draft;
pub use objects::Condition;
pub use queue::{Departure, Queue, STAMP};
pub use world::{ACCOUNT, World};

use refusal::refusal;
