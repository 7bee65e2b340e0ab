//! Doing what one queue's ledger says the tracker is owed.

mod check;
mod list;
mod open;
mod reconciler;

use reconciler::TicketReconciler;
