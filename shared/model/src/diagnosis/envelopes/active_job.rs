//! Rails's ActiveJob. Shoryuken's attribute names only its wrapper, so the body is read.

use serde_json::Value;

use super::Inside;
use crate::diagnosis::{
    findings::{Findings, Rank},
    name,
};

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    json.get("arguments")?;
    found.kind(Rank::Declared, Some(json["job_class"].as_str()?));
    found.current.kind(Rank::Declared, mail(&json["arguments"]).as_deref());
    found.request_id(json["job_id"].as_str());
    Some(Inside::take(json, "/arguments"))
}

/// One class of job sends every mail. Its arguments are the mailer, the action and how to deliver.
fn mail(arguments: &Value) -> Option<String> {
    arguments[2].as_str().filter(|delivery| delivery.starts_with("deliver_now"))?;
    let mailer = name::identifier(arguments[0].as_str()?)?;
    let action = name::identifier(arguments[1].as_str()?)?;
    Some(format!("{mailer}#{action}"))
}
