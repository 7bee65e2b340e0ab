//! The form that asks for a redrive or a discard.

use dlo_frontend::{
    failure::usage,
    input::{
        redrive::{DEFAULT_MAX_RETURNS, DEFAULT_RATE, To, rate},
        when,
    },
};
use dlo_model::ledger::{Pace, Waves};
use serde::{Deserialize, Serialize};

use super::{optional, parsed};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Redrive,
    Discard,
    /// Every letter that the search finds, and not only those that are ticked.
    RedriveFound,
    DiscardFound,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanForm {
    pub intent: Option<Intent>,
    pub incident: String,
    /// Message ids.
    pub letter: Vec<String>,
    /// The id of the search that the letters were chosen from.
    pub search: String,
    pub to: String,
    pub rate: String,
    limit: String,
    pub wait: String,
    pub max_returns: String,
    /// A box, which a browser leaves out unless it is ticked.
    pub no_waves: Option<String>,
    pub from_archive: Option<String>,
}

impl PlanForm {
    /// Whether an option of the pace or the destination is set, which must then not be hidden.
    pub fn has_options(&self) -> bool {
        let fields = [&self.to, &self.rate, &self.wait, &self.max_returns];
        self.no_waves.is_some() || fields.iter().any(|field| !field.trim().is_empty())
    }

    pub fn to(&self) -> anyhow::Result<Option<To>> {
        parsed("Send to", &self.to)
    }

    pub fn limit(&self) -> anyhow::Result<Option<u64>> {
        optional("Letters at most", &self.limit, count)
    }

    pub fn pace(&self) -> anyhow::Result<Pace> {
        let waves =
            match (optional("Watch each wave for", &self.wait, when::duration)?, &self.no_waves) {
                (None, None) => Waves::WaitInFull,
                (Some(wait), None) => Waves::WaitAtMost(wait),
                (None, Some(_)) => Waves::None,
                (Some(_), Some(_)) => {
                    return Err(usage(
                        "with no waves there is none to watch; clear one of those two fields",
                    ));
                }
            };
        Ok(Pace {
            per_second: optional("Letters a second", &self.rate, rate)?.unwrap_or(DEFAULT_RATE),
            max_returns: optional("Returns to allow", &self.max_returns, count)?
                .unwrap_or(DEFAULT_MAX_RETURNS),
            waves,
        })
    }
}

fn count(text: &str) -> Result<u64, &'static str> {
    text.parse().map_err(|_| "expected a whole number, with no separators")
}
