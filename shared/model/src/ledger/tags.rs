//! What a dead-letter queue's tags may say.
//!
//! Anyone who can tag a queue writes them, so they only choose among what the stack was given.

use std::{collections::BTreeMap, fmt};

use crate::{
    Mode,
    ledger::{LogGroups, Profile},
    text::clip,
};

const SHOWN_MAX_CHARS: usize = 60;

#[derive(Debug, Clone, Default)]
pub struct Choices {
    pub may_drain: bool,
    pub log_groups: LogGroups,
    pub tracker_projects: Vec<String>,
    pub chat_routes: Vec<String>,
}

/// Whether `dlo:watch` is there, and does not say no.
pub fn asks_to_be_watched(tags: &BTreeMap<String, String>) -> bool {
    let is_no =
        |value: &str| ["false", "no", "off", "0"].iter().any(|no| no.eq_ignore_ascii_case(value));
    ours(tags).any(|(name, _, value)| name == "watch" && !is_no(value))
}

pub fn log_group_in(tags: &BTreeMap<String, String>) -> Option<String> {
    ours(tags).find(|(name, ..)| name == "loggroup").map(|(.., value)| value.to_owned())
}

/// Each tag of ours: its name without case or separators, its key and its value.
fn ours(tags: &BTreeMap<String, String>) -> impl Iterator<Item = (String, &str, &str)> {
    tags.iter().filter_map(|(key, value)| {
        let name =
            key.trim().to_ascii_lowercase().strip_prefix("dlo:")?.replace(['-', '_', ' '], "");
        Some((name, key.as_str(), value.trim()))
    })
}

/// A tag that has no effect.
#[derive(Debug)]
pub struct TagProblem {
    /// As `key=value`, cut short.
    pub tag: String,
    pub fault: TagFault,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TagFault {
    UnknownName,
    /// It says what the value should be.
    Unreadable(&'static str),
    /// It says what the stack would have to be given.
    NotGiven(&'static str),
}

impl TagProblem {
    pub fn new(key: &str, value: &str, fault: TagFault) -> Self {
        Self { tag: format!("{key}={}", clip(value, SHOWN_MAX_CHARS)), fault }
    }
}

impl fmt::Display for TagProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tag = &self.tag;
        match self.fault {
            TagFault::UnknownName => write!(f, "{tag} is not a tag that Dead Letter Office knows"),
            TagFault::Unreadable(expected) => write!(f, "{tag} is not {expected}"),
            TagFault::NotGiven(what) => write!(f, "{tag} needs {what}"),
        }
    }
}

impl Choices {
    /// `profile` with what `tags` say, and a sentence for each that is ignored.
    pub fn apply(&self, tags: &BTreeMap<String, String>, mut profile: Profile) -> Profile {
        let problems = self.read_into(&mut profile, tags);
        profile.problems.extend(problems.iter().map(ToString::to_string));
        profile
    }

    /// What a tag with a problem would have set stays as the stack has it.
    pub fn read_into(
        &self,
        profile: &mut Profile,
        tags: &BTreeMap<String, String>,
    ) -> Vec<TagProblem> {
        let read = |(name, key, value): (String, &str, &str)| {
            let fault = self.read_tag(profile, &name, value).err()?;
            Some(TagProblem::new(key, value, fault))
        };
        ours(tags).filter_map(read).collect()
    }

    fn read_tag(&self, profile: &mut Profile, name: &str, value: &str) -> Result<(), TagFault> {
        use TagFault::{NotGiven, UnknownName, Unreadable};
        let among = |given: &[String], what| {
            given.iter().find(|it| it.eq_ignore_ascii_case(value)).cloned().ok_or(NotGiven(what))
        };
        let rules = &mut profile.rules.tags;
        match name {
            "watch" | "internal" | "source" => {}
            "owner" if value.is_empty() => return Err(Unreadable("a name")),
            "owner" => profile.owner = Some(value.to_owned()),
            "runbook" if value.starts_with("https://") => profile.runbook = Some(value.to_owned()),
            "runbook" => return Err(Unreadable("an https:// link")),
            "mode" => {
                // Whatever was meant, deleting is the one thing that cannot be taken back.
                profile.mode = Some(Mode::Keep);
                profile.mode = Some(self.mode(value)?);
            }
            "loggroup" => {
                let group =
                    self.log_groups.find(value).ok_or(NotGiven("that group to be in LogGroups"))?;
                profile.log_group = Some(group);
            }
            "trackerproject" | "project" => {
                profile.tracker_project =
                    Some(among(&self.tracker_projects, "that project to be in TRACKER_PROJECTS")?);
            }
            "chatroute" | "route" => {
                profile.chat_route =
                    Some(among(&self.chat_routes, "that route to be in ChatRoutes")?);
            }
            "minletters" => rules.min_letters = Some(value.parse().map_err(Unreadable)?),
            "ignore" => rules.ignore = Some(value.parse().map_err(Unreadable)?),
            "mention" => rules.mention = Some(value.parse().map_err(Unreadable)?),
            "page" => rules.page = Some(value.parse().map_err(Unreadable)?),
            _ => return Err(UnknownName),
        }
        Ok(())
    }

    fn mode(&self, value: &str) -> Result<Mode, TagFault> {
        match value.parse() {
            Ok(Mode::Drain) if !self.may_drain => {
                Err(TagFault::NotGiven("the stack's Mode to be by-tag"))
            }
            mode => mode.map_err(|_| TagFault::Unreadable("keep or drain")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tags(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
        pairs.iter().map(|(key, value)| ((*key).into(), (*value).into())).collect()
    }

    #[test]
    fn tags_are_read_as_people_type_them() {
        let choices =
            Choices { may_drain: true, chat_routes: vec!["payments".into()], ..Choices::default() };
        let given = tags(&[("DLO:Mode", " Drain "), ("dlo:chat_route", "Payments"), ("team", "x")]);
        let profile = choices.apply(&given, Profile::default());
        assert_eq!(
            (profile.mode, profile.chat_route.unwrap(), profile.problems),
            (Some(Mode::Drain), "payments".into(), vec![])
        );
        let watched =
            ["", "True", "No"].map(|value| asks_to_be_watched(&tags(&[("dlo:watch", value)])));
        assert_eq!(watched, [true, true, false]);
    }

    #[test]
    fn a_tag_cannot_reach_beyond_what_the_stack_was_given() {
        let given = tags(&[
            ("dlo:mode", "drain"),
            ("dlo:log-group", "audit"),
            ("dlo:tracker-project", "evil/repo"),
            ("dlo:chat-route", "x"),
            ("dlo:runbook", "javascript:x"),
            ("dlo:onwer", "x"),
        ]);
        let profile = Choices::default().apply(&given, Profile::default());
        assert_eq!(
            [profile.log_group, profile.tracker_project, profile.chat_route, profile.runbook],
            [None, None, None, None]
        );
        assert_eq!((profile.mode, profile.problems.len()), (Some(Mode::Keep), 6));
    }
}
