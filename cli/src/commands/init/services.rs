//! Which tracker and which chat, and their secrets: from flags, or else from questions.

use std::{
    fmt::Display,
    fs, io,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::Context as _;
use clap::Args;
use dialoguer::{Input, Password, Select};
use dlo_operations::setup::{ChatKind, Project, SecretChoice, Secrets, TrackerKind};
use secrecy::{ExposeSecret, SecretString};
use strum::VariantArray;

use crate::{arguments::expect, exit::usage, output};

#[derive(Args)]
#[command(next_help_heading = "Tracker and chat")]
pub struct ServiceArgs {
    /// The address of the project that tickets go to, as your browser shows it
    #[arg(long, value_name = "URL", value_parser = expect::<Project>)]
    project: Option<Project>,
    /// github, gitlab, jira, jira-dc or none [default: as the address shows]
    #[arg(long, value_name = "NAME", value_parser = expect::<Choice<TrackerKind>>)]
    tracker: Option<Choice<TrackerKind>>,
    /// A file with the tracker's token, or `-` for standard input. For Jira Cloud it is EMAIL:TOKEN
    #[arg(long, value_name = "FILE")]
    tracker_token_file: Option<PathBuf>,
    /// The name or ARN of a secret that has it already
    #[arg(long, value_name = "SECRET", conflicts_with = "tracker_token_file")]
    tracker_secret: Option<String>,
    /// slack, teams, discord or none [default: as the webhook's address shows]
    #[arg(long, value_name = "NAME", value_parser = expect::<Choice<ChatKind>>)]
    chat: Option<Choice<ChatKind>>,
    /// A file with the webhook's address, or `-` for standard input
    #[arg(long, value_name = "FILE")]
    chat_webhook_file: Option<PathBuf>,
    /// The name or ARN of a secret that has it already
    #[arg(long, value_name = "SECRET", conflicts_with = "chat_webhook_file")]
    chat_secret: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Choice<T> {
    None,
    Of(T),
}

impl<T: FromStr + VariantArray + Display> FromStr for Choice<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("none") {
            return Ok(Self::None);
        }
        text.trim().parse().map(Self::Of).map_err(|_| format!("{} or none", names::<T>()))
    }
}

fn names<T: VariantArray + Display>() -> String {
    T::VARIANTS.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}

impl ServiceArgs {
    pub async fn tracker(
        &self,
        stack: &str,
        secrets: &Secrets,
    ) -> anyhow::Result<Option<(TrackerKind, Project, SecretChoice)>> {
        if self.tracker == Some(Choice::None) {
            return Ok(None);
        }
        let Some(project) = self.project.clone().map_or_else(ask_project, |it| Ok(Some(it)))?
        else {
            let has_flags = self.tracker.is_some()
                || self.tracker_secret.is_some()
                || self.tracker_token_file.is_some();
            return if has_flags { Err(usage("a tracker needs --project")) } else { Ok(None) };
        };
        let kind = kind(self.tracker, project.kind(), "tracker")?;
        if let Some(id) = &self.tracker_secret {
            return Ok(Some((kind, project, existing(id, "--tracker-secret", secrets).await?)));
        }
        let token = read_secret(self.tracker_token_file.as_deref(), kind.token_question())?;
        let token = token.ok_or_else(|| {
            usage("a tracker needs a token; type it, or pass --tracker-token-file or --tracker-secret")
        })?;
        let (name, value) = (format!("{stack}/tracker"), kind.secret(token));
        Ok(Some((kind, project, SecretChoice::Typed { name, value })))
    }

    pub async fn chat(
        &self,
        stack: &str,
        secrets: &Secrets,
    ) -> anyhow::Result<Option<(ChatKind, SecretChoice)>> {
        if self.chat == Some(Choice::None) {
            return Ok(None);
        }
        if let Some(id) = &self.chat_secret {
            let secret = existing(id, "--chat-secret", secrets).await?;
            return Ok(Some((kind(self.chat, None, "chat")?, secret)));
        }
        let question = "A webhook of Slack, Teams or Discord, or nothing for no chat";
        match read_secret(self.chat_webhook_file.as_deref(), question)? {
            Some(value) => Ok(Some((
                kind(self.chat, ChatKind::of_webhook(&value), "chat")?,
                SecretChoice::Typed { name: format!("{stack}/chat"), value },
            ))),
            None if self.chat.is_some() => Err(usage(
                "chat needs a webhook; type it, or pass --chat-webhook-file or --chat-secret",
            )),
            None => Ok(None),
        }
    }
}

fn ask_project() -> anyhow::Result<Option<Project>> {
    if !output::can_ask() {
        return Ok(None);
    }
    let read = |answer: &str| (!answer.trim().is_empty()).then(|| expect(answer)).transpose();
    let question = Input::new()
        .with_prompt("The address of a GitHub, GitLab or Jira project, or nothing for no tickets")
        .allow_empty(true)
        .validate_with(|answer: &String| read(answer).map(drop));
    read(&question.interact()?).map_err(usage)
}

/// As the flag says, or else as the address shows. Only a server of one's own needs a question.
fn kind<T: VariantArray + Display + Copy>(
    flag: Option<Choice<T>>,
    shown: Option<T>,
    name: &str,
) -> anyhow::Result<T> {
    match (flag, shown) {
        (Some(Choice::Of(kind)), _) | (_, Some(kind)) => Ok(kind),
        _ if output::can_ask() => {
            let question = Select::new().with_prompt(format!("Which {name} is that?"));
            Ok(T::VARIANTS[question.items(T::VARIANTS).default(0).interact()?])
        }
        _ => Err(usage(format!("pass --{name} with one of {}", names::<T>()))),
    }
}

/// A secret is never a flag's value, since the shell's history would keep it.
fn read_secret(file: Option<&Path>, question: &str) -> anyhow::Result<Option<SecretString>> {
    let text = match file {
        Some(path) if path == "-" => io::read_to_string(io::stdin())?,
        // Its name is left out of the error, in case it is the secret itself.
        Some(path) => {
            fs::read_to_string(path).context("the file with a secret could not be read")?
        }
        None if output::can_ask() => {
            let prompt = format!("{question} (not shown)");
            Password::new().with_prompt(prompt).allow_empty_password(true).interact()?
        }
        None => String::new(),
    };
    let secret = SecretString::from(text.trim_start_matches('\u{feff}').trim());
    if file.is_some() && secret.expose_secret().is_empty() {
        return Err(usage("the file that should have a secret is empty"));
    }
    Ok(Some(secret).filter(|it| !it.expose_secret().is_empty()))
}

async fn existing(id: &str, flag: &str, secrets: &Secrets) -> anyhow::Result<SecretChoice> {
    let missing =
        || usage(format!("{flag} is not the name or ARN of a secret in this account and Region"));
    secrets.find(id.trim()).await?.ok_or_else(missing)
}
