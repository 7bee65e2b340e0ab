//! What the arguments of several commands share.

use clap::Args;
use dlo_frontend::{Archive, Place, failure::usage};
use dlo_runtime::Settings;

#[derive(Args)]
#[command(next_help_heading = "Everywhere")]
pub struct Global {
    /// The stack's name [default: the only one in the account and Region]
    #[arg(long, global = true, value_name = "NAME", value_parser = stack_name)]
    pub stack: Option<String>,
    /// The archive, in place of the stack's [env: DLO_BUCKET]
    #[arg(long, global = true, conflicts_with = "stack")]
    #[expect(clippy::doc_markdown, reason = "it is help text, where backticks would show")]
    pub bucket: Option<String>,
    /// A profile of the AWS CLI. incidents, report, trace, doctor and ui take several
    #[arg(long, global = true, value_delimiter = ',')]
    pub profile: Vec<String>,
    /// By default that of the queue's ARN or URL, then that of the profile. Those five take several
    #[arg(long, global = true, value_delimiter = ',')]
    pub region: Vec<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Global {
    pub fn places(&self) -> Vec<Place> {
        Place::all(&self.profile, &self.region)
    }

    pub fn only_place(&self) -> anyhow::Result<Place> {
        match &self.places()[..] {
            [only] => Ok(only.clone()),
            _ => Err(usage(
                "this takes one --profile and one --region; only incidents, report, trace, doctor and ui take several",
            )),
        }
    }

    /// `DLO_BUCKET` yields to flags that ask for a stack, or for several places.
    pub fn archive(&self) -> anyhow::Result<Archive> {
        let has_one_place = self.places().len() == 1;
        if self.bucket.is_some() && !has_one_place {
            return Err(usage("a bucket serves one account and Region; leave out --bucket"));
        }
        if let Some(name) = &self.stack {
            return Ok(Archive::OfStack(name.clone()));
        }
        let variable = Settings::from_env().text("DLO_BUCKET").filter(|_| has_one_place);
        let given = self.bucket.clone().or(variable).filter(|it| !it.trim().is_empty());
        let Some(bucket) = given else { return Ok(Archive::OfOnlyStack) };
        let bucket = bucket.parse().map(Archive::In);
        bucket.map_err(|expected| usage(format!("--bucket should be {expected}")))
    }
}

/// For clap, whose messages go on after "invalid value … for …:".
pub fn expect<T: std::str::FromStr<Err: std::fmt::Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|expected| format!("expected {expected}"))
}

fn stack_name(text: &str) -> Result<String, &'static str> {
    // A stack's id has its name after the first slash.
    let name = text.trim().split('/').nth(1).unwrap_or(text.trim());
    let is_name = name.len() <= 128
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_name.then(|| name.to_owned()).ok_or("expected a letter, and then letters, digits or `-`")
}
