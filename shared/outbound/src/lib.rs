//! HTTP to trackers, chat services and the pager, and the secrets it needs.

mod checkup;
mod error;
mod http;
mod reply;
mod secret;

pub use checkup::{Checkup, Problem};
pub use error::{Recovery, SendError};
pub use http::{Http, Repeat};
pub use reply::Reply;
pub use secret::{Credential, Secret, SecretId, SecretSource};
