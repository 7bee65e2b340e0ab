//! What every binary needs to start: settings, AWS configuration and deadlines.

pub mod aws;

mod bundle;
mod choices;
mod deadline;
mod reading;
mod settings;

pub use choices::{LogGroup, Route};
pub use deadline::{Deadline, OutOfTime};
pub use settings::{BadSettings, Bucket, List, Settings, WebUrl};
