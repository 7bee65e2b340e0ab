//! A ticket's description, in which we rewrite only what we wrote and nobody has edited.

use dlo_model::ledger::Section;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// The lines of a text, or the top-level nodes of an Atlassian document.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Body(Vec<Value>);

impl Body {
    pub fn of_text(text: &str) -> Self {
        Self(text.lines().map(Value::from).collect())
    }

    pub fn of_nodes(nodes: Vec<Value>) -> Self {
        Self(nodes)
    }

    pub fn text(&self) -> String {
        self.0.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
    }

    pub fn adf(&self) -> Value {
        json!({"type": "doc", "version": 1, "content": self.0})
    }

    pub fn section(&self, is_brief: bool) -> Section {
        let words = self.words();
        Section { digest: digest(&words), nodes: words.len(), is_brief }
    }

    /// Returns false if `section` is no longer there as it was written.
    pub fn replace(&mut self, section: Section, with: &Self) -> bool {
        let words = self.words();
        let found = words.windows(section.nodes.max(1)).find(|it| digest(it) == section.digest);
        let Some((first, last)) = found.and_then(|it| it.first().zip(it.last())) else {
            return false;
        };
        self.0.splice(first.0..=last.0, with.0.iter().cloned());
        true
    }

    pub fn append(&mut self, more: &Self) {
        if self.0.last().is_some_and(Value::is_string) {
            self.0.push("".into());
        }
        self.0.extend(more.0.iter().cloned());
    }

    /// Each node that says something, by position. Editors change spacing and ids as they save.
    fn words(&self) -> Vec<(usize, String)> {
        let words = |node| {
            let mut words = String::new();
            gather(node, &mut words);
            words
        };
        self.0.iter().map(words).enumerate().filter(|(_, words)| !words.is_empty()).collect()
    }
}

fn gather(node: &Value, words: &mut String) {
    match (node.as_str().or(node["text"].as_str()), node["content"].as_array()) {
        (Some(text), _) => words.extend(text.split_whitespace()),
        (None, Some(children)) => children.iter().for_each(|child| gather(child, words)),
        // A picture or a mention is an edit too.
        (None, None) => words.extend(node["type"].as_str().filter(|kind| *kind != "paragraph")),
    }
}

fn digest(words: &[(usize, String)]) -> u64 {
    let hash =
        words.iter().fold(Sha256::new(), |hash, (_, it)| hash.chain_update(it).chain_update("\n"));
    hash.finalize()[..6].iter().fold(0, |digest, &byte| digest << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_text_is_found_among_notes_and_through_crlf_but_not_once_edited() {
        let section = Body::of_text("3 letters\n\n- a").section(false);
        let new = Body::of_text("9 letters");
        let mut annotated =
            Body::of_text("Ours!\r\n\r\n3 letters \r\n\r\n\r\n- a\r\n\r\nFix is out");
        assert!(annotated.replace(section, &new));
        assert_eq!(annotated.text(), "Ours!\n\n9 letters\n\nFix is out");
        assert!(!Body::of_text("3 letters\n\n- a (known)").replace(section, &new));
    }
}
