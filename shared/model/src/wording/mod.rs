//! What tickets and chat say: the cause first, the next step second.

pub mod document;
pub mod human;
pub mod links;
pub mod mask;

mod alarm;
mod cause;
mod consumer;
mod delivery;
mod differences;
mod digest;
mod findings;
mod hints;
mod news;
mod no_cause;
mod notice;
mod page;
mod phrases;
mod redrives;
mod renderer;
mod safe;
mod sending;
mod storm;
mod subject;
mod ticket;
mod title;

pub use alarm::Backlog;
pub use delivery::{Delivery, quiet_label};
pub use renderer::{IncidentView, Renderer};
pub use safe::{Safe, Shareable};
pub use ticket::Sections;
