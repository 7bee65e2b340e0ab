//! What is due, decided from the ledger and the time alone.

pub mod chat;
pub mod sweep;
pub mod ticket;
