//! Celery's tasks, as kombu sends them.

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use serde_json::Value;

use super::Inside;
use crate::diagnosis::findings::{Findings, Rank};

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    json.get("content-type").and(json.get("properties")).and(json.get("body"))?;
    // The old protocol has `task` in the body, where it is one of the usual names.
    found.kind(Rank::Declared, json["headers"]["task"].as_str());
    found.trace(json["headers"]["traceparent"].as_str());
    // Both protocols repeat the task's id as the correlation id.
    let id = json["headers"]["id"].as_str().or(json["properties"]["correlation_id"].as_str());
    found.request_id(id);
    found.expires_at = json["headers"]["expires"].as_str().and_then(time);
    Some(match json["properties"]["body_encoding"].as_str() {
        Some("base64") => Inside::take_base64(json, "/body"),
        _ => Inside::take(json, "/body"),
    })
}

/// Celery reads a time with no offset as UTC, unless it is set up otherwise.
fn time(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}
