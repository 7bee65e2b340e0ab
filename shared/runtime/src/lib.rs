//! What every binary needs to start: settings, AWS configuration and deadlines.

pub mod aws;

mod bundle;
mod choices;
mod reading;
mod run;
mod settings;

pub use choices::Route;
pub use run::{OutOfTime, Run};
pub use settings::{BadSettings, Bucket, List, Settings, WebUrl};
