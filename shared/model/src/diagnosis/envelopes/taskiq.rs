//! The messages of taskiq.

use serde_json::Value;

use super::Inside;
use crate::diagnosis::findings::Findings;

/// The task's name is the kind already, since its key is one of the usual ones.
pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    // Without all of these, `task_id` is the payload's own.
    json.get("task_name").and(json.get("args")).and(json.get("kwargs"))?;
    found.request_id(Some(json["task_id"].as_str()?));
    Some(Inside::Itself)
}
