//! The search against the fake CloudWatch Logs, on a paused clock. `--nocapture` prints figures.

#![expect(clippy::print_stdout, reason = "the figures are for people to read")]

mod by_id;
mod by_time;
mod flood;
mod outages;
mod scene;
mod sdk;
mod styles;
mod trouble;
