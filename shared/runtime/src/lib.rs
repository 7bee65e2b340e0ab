//! What every binary needs to start: settings, AWS configuration, time and logs.

pub mod aws;
pub mod lambda;
pub mod memory;
pub mod metrics;

mod bundle;
mod choices;
mod reading;
mod run;
mod settings;

pub use choices::Route;
pub use run::{OutOfTime, Run};
pub use settings::{BadSettings, Bucket, List, Settings, WebUrl};
