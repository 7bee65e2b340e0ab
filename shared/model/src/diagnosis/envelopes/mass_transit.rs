//! MassTransit's messages, and the headers that it adds to a faulted one.

use serde_json::Value;

use super::{Attributes, Inside};
use crate::diagnosis::findings::{Findings, Rank};

pub fn read_fault(attributes: &Attributes<'_>, found: &mut Findings) -> Option<()> {
    let message = attributes.get("MT-Fault-Message").or(attributes.get("MT-Reason"))?;
    found.error(Rank::Declared, attributes.get("MT-Fault-ExceptionType"), Some(message));
    found.trace(attributes.get("MT-Activity-Id"));
    Some(())
}

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    let urn = json["messageType"][0].as_str()?.strip_prefix("urn:message:")?;
    let headers = &json["headers"];
    found.kind(Rank::Declared, Some(&urn.replace(':', ".")));
    found.error(
        Rank::Declared,
        headers["MT-Fault-ExceptionType"].as_str(),
        headers["MT-Fault-Message"].as_str(),
    );
    found.trace(headers["MT-Activity-Id"].as_str().or(headers["Diagnostic-Id"].as_str()));
    found.request_id(json["messageId"].as_str());
    Some(Inside::take(json, "/message"))
}
