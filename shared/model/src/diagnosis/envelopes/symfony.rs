//! Symfony Messenger with its JSON serializer, which sends its stamps as attributes.

use serde_json::Value;

use super::Attributes;
use crate::diagnosis::{
    findings::{Findings, Rank},
    json::parse_detail,
};

pub fn read(attributes: &Attributes<'_>, found: &mut Findings) -> Option<()> {
    let headers = attributes.json("X-Symfony-Messenger")?;
    found.kind(Rank::Declared, attributes.get("type").or(headers["type"].as_str()));
    let stamps = headers
        .as_object()
        .into_iter()
        .flatten()
        .find(|(name, _)| name.ends_with("ErrorDetailsStamp"));
    let stamps = stamps.and_then(|(_, text)| parse_detail::<Vec<Value>>(text.as_str()?));
    if let Some(latest) = stamps.as_ref().and_then(|stamps| stamps.last()) {
        found.error(
            Rank::Declared,
            latest["exceptionClass"].as_str(),
            latest["exceptionMessage"].as_str(),
        );
    }
    Some(())
}
