//! SQS, S3 and CloudWatch Logs for tests: fast, counting every request, and as unkind as the real
//! ones can be.
//!
//! A [`World`] is plain state. [`Cloud`] adds a clock and long polls, and [`serve`] speaks HTTP.

mod bucket;
mod cloud;
mod faults;
mod flood;
mod http;
mod logs;
mod messages;
mod move_task;
mod moves;
mod objects;
mod queue;
mod refusal;
mod world;

pub use bucket::{Bucket, ListedVersion, StoredObject};
pub use cloud::Cloud;
pub use faults::Faults;
pub use flood::{FLOOD_CAUSES, Flood};
pub use http::serve;
pub use logs::{Access, CloudWatchLogs, Consumer, LogFaults, LogGroup};
pub use messages::Draft;
pub use objects::Condition;
pub use queue::{Departure, Queue, STAMP};
pub use world::{ACCOUNT, World};

use refusal::refusal;
