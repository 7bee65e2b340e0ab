//! Laravel's jobs. The command inside is serialised PHP, which is never opened.

use serde_json::Value;

use super::Inside;
use crate::diagnosis::{
    findings::{Findings, Rank},
    name,
};

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    json["job"].as_str().and(json.get("data"))?;
    found.kind(Rank::Declared, Some(json["displayName"].as_str()?));
    found.request_id(json["uuid"].as_str());
    Some(Inside::take(json, "/data"))
}

/// Old versions and plain senders give only the handler, as a class or as `Class@method`.
pub fn open_plain(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    let job = json["job"].as_str().filter(|job| job.contains(['\\', '@']))?;
    let data = json.get("data")?;
    // That handler runs any queued command, and the command's class is beside it.
    let command = data["commandName"].as_str().filter(|_| job.contains("CallQueuedHandler"));
    let kind = name::identifier(command.unwrap_or(job))?;
    found.current.kind(Rank::Declared, Some(&kind));
    found.request_id(json["uuid"].as_str());
    Some(Inside::take(json, "/data"))
}
