//! Finding the causes of archived letters in their consumer's log.
//!
//! It runs after the sweep has given its lease back, so no commit waits for Logs and nobody waits
//! for a search. It takes the lease only to file what it has found.

mod filing;
mod find;
mod round;
mod search;
