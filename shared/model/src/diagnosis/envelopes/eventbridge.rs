//! EventBridge's events, and what its rules and schedules attach when a target fails.

use serde_json::Value;

use super::{Attributes, Inside, step_functions};
use crate::diagnosis::findings::{Findings, Rank};

pub fn read_rule(attributes: &Attributes<'_>, found: &mut Findings) -> Option<()> {
    attributes.get("RULE_ARN").map(|_| read_failure(attributes, found))
}

pub fn read_schedule(attributes: &Attributes<'_>, found: &mut Findings) -> Option<()> {
    attributes.get("SCHEDULE_ARN")?;
    // Not the schedule's name: one-time schedules are made for each order or user.
    found.kind(Rank::Fallback, Some("a scheduled call"));
    read_failure(attributes, found);
    Some(())
}

fn read_failure(attributes: &Attributes<'_>, found: &mut Findings) {
    found.error(Rank::Declared, attributes.get("ERROR_CODE"), attributes.get("ERROR_MESSAGE"));
    found.target(attributes.get("TARGET_ARN"));
}

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    let name = json["detail-type"].as_str()?;
    let source = json["source"].as_str()?;
    let detail = json.get("detail")?;
    // A destination record on a bus is named after Lambda, and the event inside says more.
    let rank = if detail.get("requestPayload").is_some() { Rank::Fallback } else { Rank::Declared };
    found.kind(rank, Some(&format!("{name} from {source}")));
    if step_functions::read_status_change(detail, found).is_some() && detail["input"].is_string() {
        return Some(Inside::take(json, "/detail/input"));
    }
    Some(Inside::take(json, "/detail"))
}
