//! Dramatiq's messages. After a retry, one carries the traceback of the attempt before.

use serde_json::Value;

use super::Inside;
use crate::diagnosis::findings::{Findings, Rank};

/// The actor's name is the kind already, since its key is one of the usual ones.
pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    json.get("actor_name").and(json.get("args"))?;
    let options = json.get("options")?;
    found.current.error(Rank::Declared, None, options["traceback"].as_str());
    found.request_id(json["message_id"].as_str());
    Some(Inside::Itself)
}
