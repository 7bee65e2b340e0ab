//! A pass over a queue, in words.

use dlo_model::human;
use dlo_sweep::Report;

/// For one that was not complete.
pub fn shortfall(report: &Report) -> String {
    format!(
        "This is only a part: about {} not reached, because {}.",
        human::count(report.not_reached.unwrap_or(0), "letter"),
        report.detail.as_deref().unwrap_or_default()
    )
}
