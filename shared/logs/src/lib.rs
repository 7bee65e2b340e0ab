//! CloudWatch Logs: finding why letters failed, in their consumer's log.
//!
//! Start at `search.rs`, which has the stages of a search, and `verdict.rs`, which weighs what
//! they found.

mod api;
mod by_time;
mod caller;
mod evidence;
mod hits;
mod invocations;
mod likeness;
mod logs;
mod pattern;
mod reader;
mod request;
mod result;
mod runs;
mod scan;
mod sdk;
mod search;
mod span;
mod stretch;
mod targets;
mod verdict;
mod volume;
mod windows;

pub use api::{Api, Event, Filter, Function, Mapping, Order, Page};
pub use logs::Logs;
pub use request::{Budget, LambdaConsumer, Search, Wanted};
pub use result::{LogContents, Lookup, Searched, Trouble};
pub use span::Span;
