//! Rebus's messages, whose headers are in the body.

use serde_json::Value;

use super::Inside;
use crate::diagnosis::findings::{Findings, Rank};

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    let headers = json.get("headers")?;
    let id = headers["rbs2-msg-id"].as_str();
    // After the type comes its assembly.
    let class = headers["rbs2-msg-type"].as_str().and_then(|class| class.split(',').next());
    id.or(class)?;
    found.current.kind(Rank::Declared, class);
    found.current.error(Rank::Declared, None, headers["rbs2-error-details"].as_str());
    found.trace(headers["traceparent"].as_str());
    found.request_id(id);
    found.failed_queue(headers["rbs2-source-queue"].as_str());
    Some(Inside::take_base64(json, "/body"))
}
