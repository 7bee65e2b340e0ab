//! Parts that several pages have, made ready for the macros in `templates/parts.html`.

mod chart;
mod diff;
mod excerpt;
mod incident_row;
mod job_row;
mod letter_row;
mod prose;
mod story;
mod time;

pub use chart::Chart;
pub use diff::Diff;
pub use excerpt::{Excerpt, Extent, readable_json};
pub use incident_row::{Badge, IncidentRow};
pub use job_row::JobRow;
pub use letter_row::LetterRow;
pub use prose::{Prose, Words};
pub use story::StoryView;
pub use time::{Time, exact_time};
