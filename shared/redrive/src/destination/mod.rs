//! Where each letter goes, and sending it there.

mod directory;
mod routes;
mod sender;

pub use directory::{Destination, Directory};
pub use routes::Routes;
pub use sender::Sender;
