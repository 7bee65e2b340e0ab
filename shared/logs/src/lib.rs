//! CloudWatch Logs: finding why letters failed, in their consumer's log.

mod api;
mod logs;
mod request;
mod result;
mod sdk;

pub use api::{Api, Event, Filter, Function, Mapping, Page, Span, StreamRead};
pub use logs::Logs;
pub use request::{Budget, LambdaConsumer, Search, Wanted};
pub use result::{LogContents, Lookup, Searched, Trouble};
