//! The form that chooses letters.

use dlo_frontend::{failure::usage, input::when::When};
use dlo_operations::Phrase;
use dlo_redrive::Filter;
use jiff::Timestamp;
use serde::Deserialize;

use super::parsed;

/// It has no `Debug`, since people search for what letters hold.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct SearchForm {
    pub text: String,
    pub path: String,
    pub since: String,
    pub until: String,
    pub status: String,
    pub incident: String,
}

impl SearchForm {
    pub fn phrase(&self) -> anyhow::Result<Option<Phrase>> {
        parsed("Text", &self.text)
    }

    /// A redrive takes open letters, and does not look for text under encodings as a search does.
    pub fn can_be_an_order(&self) -> bool {
        self.text.trim().is_empty() && ["", "open"].contains(&self.status.as_str())
    }

    /// All but the text.
    pub fn filter(&self, now: Timestamp) -> anyhow::Result<Filter> {
        let since = parsed::<When>("Sent since", &self.since)?.map(|it| it.start(now));
        let until = parsed::<When>("Sent before", &self.until)?.map(|it| it.end(now));
        if since.zip(until).is_some_and(|(since, until)| since >= until) {
            return Err(usage(
                "“Sent since” is not before “Sent before”, so no letter could match",
            ));
        }
        Ok(Filter {
            incidents: Vec::from_iter(parsed("Incident", &self.incident)?),
            statuses: Vec::from_iter(parsed("Status", &self.status)?),
            conditions: Vec::from_iter(parsed("JSON path", &self.path)?),
            since,
            until,
            ..Filter::default()
        })
    }
}
