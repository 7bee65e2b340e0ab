//! What is due, decided from the ledger and the time alone.

pub mod alarm;
pub mod chat;
pub mod page;
pub mod storm;
pub mod sweep;
pub mod ticket;
