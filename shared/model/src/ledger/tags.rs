//! What a dead-letter queue's tags may say.
//!
//! Anyone who can tag a queue writes them, so they only choose among what the stack was given.

use std::collections::BTreeMap;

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

/// Each tag of ours: its name without case or separators, its key and its value.
fn ours(tags: &BTreeMap<String, String>) -> impl Iterator<Item = (String, &str, &str)> {
    tags.iter().filter_map(|(key, value)| {
        let name =
            key.trim().to_ascii_lowercase().strip_prefix("dlo:")?.replace(['-', '_', ' '], "");
        Some((name, key.as_str(), value.trim()))
    })
}

impl Choices {
    /// `profile` with what `tags` say, and a sentence for each that is ignored.
    pub fn apply(&self, tags: &BTreeMap<String, String>, mut profile: Profile) -> Profile {
        for (name, key, value) in ours(tags) {
            let among = |given: &[String], what| {
                given.iter().find(|it| it.eq_ignore_ascii_case(value)).cloned().ok_or(what)
            };
            let is_https = value.starts_with("https://");
            let taken = match name.as_str() {
                "watch" | "internal" | "source" => Ok(()),
                "owner" => (!value.is_empty())
                    .then(|| profile.owner = Some(value.to_owned()))
                    .ok_or("is empty"),
                "runbook" => is_https
                    .then(|| profile.runbook = Some(value.to_owned()))
                    .ok_or("is not an https:// link"),
                "mode" => self.mode(value).map(|it| profile.mode = Some(it)),
                "loggroup" => (self.log_groups.find(value))
                    .map(|group| profile.log_group = Some(group))
                    .ok_or("is not a log group that the stack was given"),
                "trackerproject" | "project" => {
                    among(&self.tracker_projects, "is not a project that the stack was given")
                        .map(|it| profile.tracker_project = Some(it))
                }
                "chatroute" | "route" => {
                    among(&self.chat_routes, "is not a route that the stack was given")
                        .map(|it| profile.chat_route = Some(it))
                }
                _ => Err("is not a tag that Dead Letter Office knows"),
            };
            if let Err(why) = taken {
                profile.problems.push(format!("{key}={} {why}", clip(value, SHOWN_MAX_CHARS)));
                // Whatever was meant, deleting is the one thing that cannot be taken back.
                profile.mode = (name == "mode").then_some(Mode::Keep).or(profile.mode);
            }
        }
        profile
    }

    fn mode(&self, value: &str) -> Result<Mode, &'static str> {
        match value.parse() {
            Ok(Mode::Drain) if !self.may_drain => {
                Err("is not allowed, unless the stack's Mode is by-tag")
            }
            mode => mode.map_err(|_| "is neither keep nor drain"),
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
