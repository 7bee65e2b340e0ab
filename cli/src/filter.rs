//! The flags that choose letters.

use std::str::FromStr;

use clap::Args;
use dlo_frontend::input::when::When;
use dlo_model::QueueRef;
use dlo_redrive::{Condition, Filter};
use jiff::Timestamp;
use regex::Regex;

use crate::{context::Context, exit::usage};

const BLANK: &str = "it is blank, perhaps from an unset variable; give a value, or leave it out";

#[derive(Args, Default)]
#[command(next_help_heading = "Choosing letters")]
pub struct FilterArgs {
    /// Letters of this incident; a unique start of its id is enough
    #[arg(long, value_name = "ID")]
    incident: Vec<Ids>,
    /// The letter with this message id
    #[arg(long, value_name = "ID")]
    message_id: Vec<Ids>,
    /// Sent since: `2h`, a date or a timestamp, in UTC
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Sent before; a date includes that day
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
    /// The body, the error or a text attribute matches this regular expression
    #[arg(long, visible_alias = "regex", value_name = "REGEX", value_parser = pattern)]
    grep: Option<Regex>,
    /// The payload has this JSON path, or meets this condition: `$.total > 100`. If repeated, all must hold
    #[arg(long, visible_alias = "json-path", value_name = "PATH")]
    path: Vec<Condition>,
}

impl FilterArgs {
    pub fn is_empty(&self) -> bool {
        let Self { incident, message_id, since, until, grep, path } = self;
        incident.is_empty()
            && message_id.is_empty()
            && since.or(*until).is_none()
            && grep.is_none()
            && path.is_empty()
    }

    /// The queue that is `given`, or else the one that `--incident` is in.
    pub async fn queue(
        &self,
        given: Option<QueueRef>,
        context: &Context,
    ) -> anyhow::Result<QueueRef> {
        let incidents: Vec<_> = self.incident.iter().flat_map(|Ids(ids)| ids.clone()).collect();
        let found = match given {
            None if !incidents.is_empty() => {
                context.viewer().await?.queue_of(&incidents).await?.map(QueueRef::Arn)
            }
            given => given,
        };
        found.ok_or_else(|| usage("name the dead-letter queue, or choose letters with --incident"))
    }

    /// Refuses a `--grep` such as `a|` or `.*`, which needs no text to match and so narrows nothing.
    pub fn require_selective_grep(&self, remedy: &str) -> anyhow::Result<()> {
        // The second text tells those from `^[^x]*$`, which also matches an empty one.
        let printable: String = (' '..='~').collect();
        match &self.grep {
            Some(grep) if grep.is_match("") && grep.is_match(&printable) => Err(usage(format!(
                "--grep `{grep}` matches even an empty text, so it would choose every letter; \
                 {remedy}"
            ))),
            _ => Ok(()),
        }
    }

    pub fn into_filter(self, now: Timestamp) -> anyhow::Result<Filter> {
        let (since, until) = (self.since.map(|it| it.start(now)), self.until.map(|it| it.end(now)));
        if since.zip(until).is_some_and(|(since, until)| since >= until) {
            return Err(usage("--since is not before --until, so no letter could match"));
        }
        Ok(Filter {
            incidents: self.incident.into_iter().flat_map(|Ids(ids)| ids).collect(),
            message_ids: self.message_id.into_iter().flat_map(|Ids(ids)| ids).collect(),
            statuses: Vec::new(),
            since,
            until,
            text: self.grep,
            conditions: self.path,
        })
    }
}

/// Ids separated by commas. A stray comma is harmless, as long as there is an id.
#[derive(Clone)]
struct Ids(Vec<String>);

impl FromStr for Ids {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ids = text.split(',').map(str::trim).filter(|id| !id.is_empty());
        let ids: Vec<_> = ids.map(str::to_owned).collect();
        if ids.is_empty() { Err(BLANK) } else { Ok(Self(ids)) }
    }
}

fn pattern(text: &str) -> Result<Regex, String> {
    if text.trim().is_empty() {
        return Err(BLANK.to_owned());
    }
    Regex::new(text).map_err(|error| error.to_string())
}
