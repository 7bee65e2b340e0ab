//! CloudEvents in JSON, which the AWS messaging library for .NET sends too.

use serde_json::Value;

use super::Inside;
use crate::diagnosis::{
    findings::{Findings, Rank},
    name,
};

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    json.get("specversion")?;
    found.kind(Rank::Declared, Some(json["type"].as_str()?));
    found.trace(json["traceparent"].as_str());
    // That library makes a UUID and logs it. Other producers may put a business's own id there.
    found.request_id(json["id"].as_str().filter(|id| name::is_uuid(id)));
    Some(match json.get("data_base64") {
        Some(_) => Inside::take_base64(json, "/data_base64"),
        None => Inside::take(json, "/data"),
    })
}
