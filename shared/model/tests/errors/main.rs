//! Errors without a letter's values, and their patterns.
#![expect(clippy::unwrap_used, reason = "a test's helper should fail loudly too")]

mod corpus;
mod incidents;
mod patterns;
mod privacy;
mod values;
