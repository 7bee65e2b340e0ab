//! Forms as a browser sends them. Each field is text, and is read as the flag of the same meaning is.

mod edit;
mod field;
mod plan;
mod search;

pub use edit::EditForm;
pub use field::{optional, parsed};
pub use plan::{Intent, PlanForm};
pub use search::SearchForm;
