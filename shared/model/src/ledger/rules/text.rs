//! Rules as people write them, in a tag or in the stack's settings.
//!
//! A tag's value may hold only letters, digits, spaces and `_ . : / = + - @`. So a list is
//! separated by spaces, and every rule can be written without brackets, commas or backslashes.

use std::{fmt, str::FromStr};

use serde::Serialize;

use crate::{
    IncidentId,
    ledger::{Ignore, Mention, Mentions, MinLetters, Paging, RuleSet, Rules, Severity},
};

/// Past this, a message is a broadcast, and some services refuse it.
const MAX_MENTIONS: usize = 20;
/// A tag holds 256 characters.
const ID_MAX_CHARS: usize = 256;

/// A rule that is in force, as it could be written in a tag.
#[derive(Debug, Serialize)]
pub struct AppliedRule {
    pub tag: &'static str,
    pub value: String,
    pub set_by: RuleSource,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RuleSource {
    Stack,
    Tag,
}

impl Rules {
    pub fn applied(&self) -> Vec<AppliedRule> {
        let pairs = self.tags.written().into_iter().zip(self.stack.written());
        let in_force = pairs.filter_map(|((tag, tagged), (_, default))| {
            let set_by = if tagged.is_some() { RuleSource::Tag } else { RuleSource::Stack };
            Some(AppliedRule { tag, value: tagged.or(default)?, set_by })
        });
        in_force.collect()
    }
}

impl RuleSet {
    fn written(&self) -> [(&'static str, Option<String>); 4] {
        [
            ("dlo:min-letters", self.min_letters.map(|MinLetters(letters)| letters.to_string())),
            ("dlo:ignore", self.ignore.as_ref().map(ToString::to_string)),
            ("dlo:mention", self.mention.as_ref().map(ToString::to_string)),
            ("dlo:page", self.page.as_ref().map(ToString::to_string)),
        ]
    }
}

impl FromStr for MinLetters {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let groups: Vec<_> = text.trim().split([' ', '_', ',']).collect();
        let is_in_thousands = groups.iter().skip(1).all(|group| group.len() == 3);
        let letters = groups.concat().parse().ok().filter(|it| *it > 0 && is_in_thousands);
        letters.map(Self).ok_or("a whole number of letters, from 1")
    }
}

impl FromStr for Ignore {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut ignore = Self::default();
        for item in items(text) {
            let is_hex = item.chars().all(|c| c.is_ascii_hexdigit());
            match item.parse::<IncidentId>() {
                Ok(id) => ignore.incidents.push(id),
                // The start of an id is enough for a command, but could match a later incident.
                Err(_) if is_hex && item.contains(|c: char| c.is_ascii_digit()) => {
                    return Err("a list of kinds and of incident ids with all ten digits");
                }
                Err(_) if item.contains('*') || !item.contains(char::is_alphanumeric) => {
                    return Err("a list of incident ids and whole kinds, with no wildcard");
                }
                Err(_) => ignore.kinds.push(item.to_owned()),
            }
        }
        Ok(ignore)
    }
}

impl FromStr for Mentions {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut mentions = Vec::new();
        for item in items(text) {
            let mention = item.parse()?;
            if !mentions.contains(&mention) {
                mentions.push(mention);
            }
            if mentions.len() > MAX_MENTIONS {
                return Err("a list of at most 20 people or groups");
            }
        }
        Ok(Self(mentions))
    }
}

impl FromStr for Mention {
    type Err = &'static str;

    /// It also reads a service's own markup, which the stack's settings can hold.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim_start_matches("<at>").trim_end_matches("</at>");
        let text = text.trim_start_matches(['<', '!', '@']).trim_end_matches('>');
        let text = text.split_once('|').map_or(text, |(id, _label)| id);
        let (prefix, id) = text.split_once([':', '^', '&']).unwrap_or(("user", text));
        let is_allowed = |c: char| c.is_alphanumeric() || "._+-@".contains(c);
        let is_id = (1..=ID_MAX_CHARS).contains(&id.len()) && id.chars().all(is_allowed);
        match (prefix.to_lowercase().as_str(), id.to_lowercase().as_str()) {
            ("user", "here") => Ok(Self::Here),
            ("user", "channel" | "everyone") => Ok(Self::Everyone),
            ("user", _) if is_id => Ok(Self::Id(id.to_owned())),
            ("" | "group" | "role" | "subteam", _) if is_id => Ok(Self::Group(id.to_owned())),
            _ => Err("a list of people's ids, `group:` and an id, `here` or `everyone`"),
        }
    }
}

impl FromStr for Paging {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_ascii_lowercase().as_str() {
            "critical" => Ok(Self::At(Severity::Critical)),
            "error" => Ok(Self::At(Severity::Error)),
            "warning" => Ok(Self::At(Severity::Warning)),
            "info" => Ok(Self::At(Severity::Info)),
            word if is_none(word) => Ok(Self::Off),
            _ => Err("`critical`, `error`, `warning`, `info` or `none`"),
        }
    }
}

impl fmt::Display for Ignore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_list(f, self.incidents.iter().map(ToString::to_string).chain(self.kinds.clone()))
    }
}

impl fmt::Display for Mentions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_list(f, self.0.iter().map(ToString::to_string))
    }
}

impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Here => f.write_str("here"),
            Self::Everyone => f.write_str("everyone"),
            Self::Id(id) => f.write_str(id),
            Self::Group(id) => write!(f, "group:{id}"),
        }
    }
}

impl fmt::Display for Paging {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.write_str("none"),
            Self::At(severity) => severity.fmt(f),
        }
    }
}

/// `none` is the empty list, with which a queue opts out of the stack's default.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let list = if is_none(list.trim()) { "" } else { list };
    list.split(|c: char| c.is_whitespace() || c == ',' || c == ';').filter(|item| !item.is_empty())
}

fn is_none(word: &str) -> bool {
    ["none", "off", "no", "false"].iter().any(|none| none.eq_ignore_ascii_case(word))
}

fn write_list(f: &mut fmt::Formatter<'_>, items: impl Iterator<Item = String>) -> fmt::Result {
    let list = items.collect::<Vec<_>>().join(" ");
    f.write_str(if list.is_empty() { "none" } else { &list })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minimum_is_a_whole_number() {
        for text in ["1000", " 1 000 ", "1_000", "1,000", "+1000"] {
            assert_eq!(text.parse(), Ok(MinLetters(1_000)), "{text}");
        }
        for text in ["", "0", "-1", "1.000", "5 10", "ten", "1k", "99999999999999999999"] {
            assert!(text.parse::<MinLetters>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_mention_is_read_from_a_tag_or_from_the_services_markup() {
        for (tag, pasted) in [
            ("U04AB12CD", "<@U04AB12CD|ana>"),
            ("group:S04AB12CD", "<!subteam^S04AB12CD>"),
            ("group:80351110224678912", "<@&80351110224678912>"),
            ("ana@example.org", "<at>ana@example.org</at>"),
            ("here everyone", "@Here,\r\n<!channel> @everyone"),
            ("none", " Off "),
        ] {
            assert_eq!(pasted.parse::<Mentions>().unwrap().to_string(), tag);
            assert_eq!(tag.parse::<Mentions>(), pasted.parse());
        }
        let crowd = (0..=MAX_MENTIONS).map(|n| format!("U{n}")).collect::<Vec<_>>().join(" ");
        for text in ["U1><!channel", "team:pay", "@", "https://chat.example/ana", &crowd] {
            assert!(text.parse::<Mentions>().is_err(), "{text}");
        }
    }

    #[test]
    fn an_id_to_ignore_is_whole() {
        let ignore: Ignore = "3FA9C01B7E  Heartbeat,Feed".parse().unwrap();
        assert_eq!(ignore.to_string(), "3fa9c01b7e Heartbeat Feed");
        assert_eq!((ignore.incidents.len(), ignore.kinds.len()), (1, 2));
        for text in ["3fa9", "Order*", "-"] {
            assert!(text.parse::<Ignore>().is_err(), "{text}");
        }
    }
}
