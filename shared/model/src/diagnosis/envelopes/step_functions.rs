//! An error that a Step Functions workflow caught and sent on, or that ended an execution.

use serde_json::Value;

use super::{Inside, usual};
use crate::diagnosis::{
    findings::{Findings, Rank},
    json::parse_detail,
};

/// A `Catch` puts `Error` and `Cause` in place of its input, or under a key of it.
pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    let is_caught = |it: &&Value| it["Error"].is_string() && it.get("Cause").is_some();
    let caught = std::iter::once(&*json).chain(json.as_object()?.values()).find(is_caught)?;
    read_error(caught["Error"].as_str(), &caught["Cause"], found);
    Some(Inside::Itself)
}

pub fn read_status_change(detail: &Value, found: &mut Findings) -> Option<()> {
    found.target(Some(detail["stateMachineArn"].as_str()?));
    read_error(detail["error"].as_str().or(detail["status"].as_str()), &detail["cause"], found);
    Some(())
}

fn read_error(error: Option<&str>, cause: &Value, found: &mut Findings) {
    let parsed = cause.as_str().and_then(parse_detail::<Value>);
    let inner = usual::error_in_object(parsed.as_ref().unwrap_or(cause));
    found.error(Rank::Declared, error, inner.as_deref().or(cause.as_str()));
}
