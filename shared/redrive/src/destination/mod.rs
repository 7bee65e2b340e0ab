//! Where each letter goes, and sending it there.

mod batch;
mod delivery;
mod directory;
mod endpoint;
mod form;
mod functions;
mod no_route;
mod order;
mod route;
mod routes;
mod rules;
mod sender;
mod services;
mod subscriptions;
#[cfg(test)]
mod tests;

pub use directory::Directory;
pub use endpoint::Destination;
pub use no_route::NoRoute;
pub use order::{READ_AHEAD_LETTERS, interleave_groups};
pub use routes::Routes;
pub use sender::Sender;
