//! XML, whose root element names the kind.

use std::sync::LazyLock;

use regex::Regex;

use super::usual::was_kind;
use crate::diagnosis::{
    Form,
    findings::{Findings, Rank},
    name,
};

/// Version 1 took any text that begins with `<` for XML.
pub fn read_as_released(text: &str, found: &mut Findings) {
    found.released.kind(Rank::Usual, root(text).filter(was_kind));
}

/// Returns what the text really is. An Avro string of 30 bytes begins with `<` too.
pub fn read(text: &str, found: &mut Findings) -> Form {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"\A[\s\u{feff}]*<(?:[?!]|[\w:.-]+(?:\s*/?>|\s+[\w:.-]+\s*=\s*["']))"#;
        Regex::new(pattern).expect("the pattern is tested")
    });
    if !OPENING.is_match(text) {
        return Form::Text;
    }
    found.current.kind(Rank::Usual, root(text).and_then(name::identifier).as_deref());
    Form::Xml
}

fn root(xml: &str) -> Option<&str> {
    let tag = xml.split('<').skip(1).find(|tag| !tag.starts_with(['?', '!']))?;
    tag.split(|c: char| c.is_whitespace() || c == '>' || c == '/').next()
}
