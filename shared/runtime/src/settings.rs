//! `DLO_*` variables, read once at start, with every problem reported together.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    str::FromStr,
};

use dlo_model::QueueRef;
use url::{Host, Url};

const SHOWN_MAX_CHARS: usize = 24;

#[derive(Debug, thiserror::Error)]
#[error("the configuration is wrong:\n- {}", .0.join("\n- "))]
pub struct BadSettings(pub Vec<String>);

type Lookup<'a> = Box<dyn Fn(&str) -> Option<String> + 'a>;

/// A setting's type says what it should be through its parse error: "`keep` or `drain`".
pub struct Settings<'a> {
    lookup: Lookup<'a>,
    bundled: BTreeMap<String, String>,
    problems: Vec<String>,
}

impl<'a> Settings<'a> {
    pub fn new(lookup: impl Fn(&str) -> Option<String> + 'a) -> Self {
        let bundle =
            lookup("DLO_SETTINGS").map(|text| crate::bundle::parse(&text)).unwrap_or_default();
        Self { lookup: Box::new(lookup), bundled: bundle.values, problems: bundle.problems }
    }

    pub fn from_env() -> Self {
        Self::new(|name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()))
    }

    /// A blank value counts as unset, because that is how a template leaves one out.
    pub fn text(&self, name: &str) -> Option<String> {
        let given = (self.lookup)(name).into_iter().chain(self.bundled.get(name).cloned());
        given.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
    }

    pub fn optional<T: FromStr<Err: fmt::Display>>(&mut self, name: &str) -> Option<T> {
        let value = self.text(name)?;
        value.parse().map_err(|expected| self.complain(name, &value, &expected)).ok()
    }

    /// Notes that the variable is none of these words.
    pub fn expect_one_of(&mut self, name: &str, words: &[&str]) {
        let value = self.text(name).unwrap_or_default();
        self.complain(name, &value, &format!("one of `{}`", words.join("`, `")));
    }

    fn complain(&mut self, name: &str, value: &str, expected: &dyn fmt::Display) {
        // A secret pasted into the wrong variable must not reach the log.
        let may_be_secret = ["SECRET", "TOKEN", "URL"].iter().any(|word| name.contains(word))
            || value.chars().count() > SHOWN_MAX_CHARS;
        let shown =
            if may_be_secret { "wrong".to_owned() } else { format!("`{}`", value.escape_debug()) };
        self.problem(format!("`{name}` is {shown}; expected {expected}"));
    }

    pub fn required<T: FromStr<Err: fmt::Display>>(&mut self, name: &str, what: &str) -> Option<T> {
        if self.text(name).is_none() {
            self.problem(format!("`{name}` is not set; expected {what}"));
        }
        self.optional(name)
    }

    pub fn list<T: FromStr<Err: fmt::Display>>(&mut self, name: &str) -> Vec<T> {
        self.optional(name).map(|List(items)| items).unwrap_or_default()
    }

    pub fn switch(&mut self, name: &str) -> bool {
        self.optional(name).is_some_and(|Switch(is_on)| is_on)
    }

    pub fn has_problem_with(&self, name: &str) -> bool {
        self.problems.iter().any(|problem| problem.starts_with(&format!("`{name}`")))
    }

    pub fn problem(&mut self, problem: String) {
        self.problems.push(problem);
    }

    /// Takes the problems so far, so that they do not stop the start. If one is with an `essential`
    /// setting, they all stay and are reported together.
    pub fn tolerate_problems_except(&mut self, essential: &[&str]) -> Vec<String> {
        if essential.iter().any(|name| self.has_problem_with(name)) {
            return Vec::new();
        }
        std::mem::take(&mut self.problems)
    }

    /// Reads some settings, and returns their problems so that they do not stop the start.
    pub fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> Result<T, BadSettings> {
        let earlier = self.problems.len();
        let value = read(self);
        let problems = self.problems.split_off(earlier);
        if problems.is_empty() { Ok(value) } else { Err(BadSettings(problems)) }
    }

    /// `build` can use `?` on required settings: each missing one has left a problem.
    pub fn finish<T>(self, build: impl FnOnce() -> Option<T>) -> Result<T, BadSettings> {
        build().filter(|_| self.problems.is_empty()).ok_or(BadSettings(self.problems))
    }

    pub fn bucket(&mut self) -> Option<Bucket> {
        self.required("DLO_BUCKET", "the name of the archive's bucket")
    }

    /// The queues that are watched by name, each once. None, if any are found by a pattern.
    pub fn queues(&mut self) -> Vec<QueueRef> {
        if self.text("DLO_QUEUES").is_some_and(|it| it.contains('*'))
            || self.switch("DLO_WATCH_TAGGED")
        {
            return Vec::new();
        }
        let mut queues: Vec<QueueRef> = self.list("DLO_QUEUES");
        let mut names = BTreeSet::new();
        queues.retain(|queue| names.insert(queue.name().clone()));
        queues
    }
}

/// Values separated by commas, semicolons or line breaks.
pub struct List<T>(pub Vec<T>);

impl<T: FromStr<Err: fmt::Display>> FromStr for List<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let items = text.split([',', ';', '\n']).map(str::trim).filter(|item| !item.is_empty());
        let parse = |(index, item): (usize, &str)| {
            item.parse()
                .map_err(|expected| format!("item {} of the list to be {expected}", index + 1))
        };
        items.enumerate().map(parse).collect::<Result<_, _>>().map(Self)
    }
}

struct Switch(bool);

impl FromStr for Switch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(Self(true)),
            "false" | "no" | "off" | "0" => Ok(Self(false)),
            _ => Err("`true` or `false`"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Bucket(pub String);

impl FromStr for Bucket {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim().trim_start_matches("s3://").trim_end_matches('/');
        let name = name.rsplit_once(":::").map_or(name, |(_, name)| name);
        let allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-');
        if (3..=63).contains(&name.len()) && name.bytes().all(allowed) {
            Ok(Self(name.to_owned()))
        } else {
            Err("a bucket's name: 3 to 63 lower-case letters, digits, `.` or `-`")
        }
    }
}

/// HTTPS, or HTTP on loopback. It has no `Debug` or `Display`, since a webhook's URL is a secret.
#[derive(Clone)]
pub struct WebUrl(pub Url);

impl FromStr for WebUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_private = |url: &Url| match (url.scheme(), url.host()) {
            ("https", Some(_)) | ("http", Some(Host::Domain("localhost"))) => true,
            ("http", Some(Host::Ipv4(address))) => address.is_loopback(),
            ("http", Some(Host::Ipv6(address))) => address.is_loopback(),
            _ => false,
        };
        let url = Url::parse(text).ok().filter(is_private);
        url.map(Self).ok_or("an `https://` URL (`http://` only on loopback)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(pairs: &'static [(&str, &str)]) -> Settings<'static> {
        Settings::new(|name| Some(pairs.iter().find(|(key, _)| *key == name)?.1.to_owned()))
    }

    #[test]
    fn every_problem_is_named_and_no_secret_is() {
        let mut settings = settings(&[
            ("DLO_BUCKET", " "),
            ("DLO_QUEUES", "a,b c"),
            ("DLO_CHAT_WEBHOOK_URL", "http://x.test/s3cret"),
        ]);
        let read = (settings.bucket(), settings.queues());
        settings.optional::<WebUrl>("DLO_CHAT_WEBHOOK_URL");
        assert_eq!(
            settings.finish(|| read.0).unwrap_err().to_string(),
            "the configuration is wrong:\n\
             - `DLO_BUCKET` is not set; expected the name of the archive's bucket\n\
             - `DLO_QUEUES` is `a,b c`; expected item 2 of the list to be a queue's name \
             (up to 80 letters, digits, `-` or `_`, and perhaps `.fifo`), its URL or its ARN\n\
             - `DLO_CHAT_WEBHOOK_URL` is wrong; expected an `https://` URL (`http://` only on loopback)"
        );
    }

    #[test]
    fn values_are_read_as_people_type_them() {
        let mut settings = settings(&[
            ("DLO_BUCKET", "s3://archive/\r\n"),
            ("DLO_QUEUES", " a ;\r\n\r\narn:aws:sqs:eu-west-1:111122223333:a, b,"),
        ]);
        assert_eq!(settings.bucket().unwrap().0, "archive");
        assert_eq!(settings.queues(), ["a".parse().unwrap(), "b".parse().unwrap()]);
    }
}
