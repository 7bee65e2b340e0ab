//! Symfony Messenger with its default serializer, which writes slash-escaped, serialised PHP.
//!
//! Nothing is deserialised: a few properties are found by their names.

use crate::diagnosis::{
    findings::{Findings, Rank},
    name,
};

const START: &str = r#"O:36:\"Symfony\\Component\\Messenger\\Envelope\""#;
const MESSAGE: &str = r#"\\Envelope\0message\";"#;
const ERROR_CLASS: &str = r#"\\ErrorDetailsStamp\0exceptionClass\";"#;
const ERROR_MESSAGE: &str = r#"\\ErrorDetailsStamp\0exceptionMessage\";"#;

pub fn read(text: &str, found: &mut Findings) -> Option<()> {
    let (stamps, message) = text.strip_prefix(START)?.split_once(MESSAGE)?;
    let class = quoted(message)?;
    found.current.kind(Rank::Declared, name::identifier(&class).as_deref());
    // Each failure adds a stamp, so the last is the latest.
    let latest = |property| quoted(stamps.rsplit_once(property)?.1);
    found.current.error(
        Rank::Declared,
        latest(ERROR_CLASS).as_deref(),
        latest(ERROR_MESSAGE).as_deref(),
    );
    Some(())
}

/// The string in `s:5:\"hello\"`, or the class in `O:5:\"Hello\"`. The number counts its bytes
/// before slashes were added.
fn quoted(value: &str) -> Option<String> {
    let (length, rest) = value.get(2..)?.split_once(r#":\""#)?;
    let length: usize = length.parse().ok()?;
    let mut text = String::new();
    let mut chars = rest.chars();
    while text.len() < length {
        text.push(match chars.next()? {
            '\\' => chars.next()?,
            plain => plain,
        });
    }
    Some(text)
}
