//! The file that a deploy reads, and the commands that follow.

use std::path::Path;

use dlo_model::QueueArn;
use dlo_operations::setup::{Parameters, Value};
use heck::ToSnakeCase;
use serde_json::json;
use shell_words::quote;

use super::bundle::Source;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Sam,
    Terraform,
}

impl Tool {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Sam => "samconfig.toml",
            Self::Terraform => "dead-letter-office.tf",
        }
    }
}

pub struct Deploy<'a> {
    pub tool: Tool,
    pub source: Source,
    pub stack: &'a str,
    pub profile: Option<&'a str>,
    pub region: String,
    pub parameters: Parameters,
}

impl Deploy<'_> {
    pub fn file(&self) -> String {
        let lines = match (&self.source, self.tool) {
            (Source::Bundle(folder), Tool::Terraform) => self.module(folder),
            _ => self.samconfig(),
        };
        format!(
            "# Written by `dlo init`. The bundle's docs/deploy.md explains each parameter.\n{}\n",
            lines.join("\n")
        )
    }

    /// A string or a list in JSON is the same value in TOML.
    fn samconfig(&self) -> Vec<String> {
        let mut lines = vec![
            "version = 0.1\n".to_owned(),
            "# `sam build` reads these too, so that it builds for the Architecture that is deployed.".to_owned(),
            "[default.global.parameters]".to_owned(),
            format!("stack_name = {}", json!(self.stack)),
            format!("region = {}", json!(self.region)),
        ];
        lines.extend(self.profile.map(|profile| format!("profile = {}", json!(profile))));
        let overrides = self.parameters.iter().map(|(name, value)| match value {
            Value::Switch(is_on) => format!("{name}={is_on}"),
            Value::Text(text) => format!("{name}={text}"),
            Value::List(items) => format!("{name}={}", Vec::from_iter(items.clone()).join(",")),
        });
        let mut overrides: Vec<_> = overrides.collect();
        if let Source::Checkout = self.source {
            let native = if cfg!(target_arch = "aarch64") { "arm64" } else { "x86_64" };
            overrides.push(format!("Architecture={native}"));
        }
        lines.push(format!("parameter_overrides = {:#}\n", json!(overrides)));
        lines.push("[default.deploy.parameters]".to_owned());
        if let Source::Bundle(folder) = &self.source {
            lines.push(format!(
                "template_file = {}",
                json!(folder.join("template.json").to_string_lossy())
            ));
        }
        lines.extend([
            "resolve_s3 = true".to_owned(),
            r#"capabilities = "CAPABILITY_IAM""#.to_owned(),
            "confirm_changeset = false".to_owned(),
        ]);
        lines
    }

    /// It is the same value in Terraform's language too, but for the signs of a template.
    fn module(&self, folder: &Path) -> Vec<String> {
        // Without the dot, Terraform would look in a registry. Without the second slash, it would
        // copy a module that has an absolute path out of its bundle.
        let source = format!("{}//terraform", Path::new(".").join(folder).display());
        let mut values =
            vec![("source".to_owned(), json!(source)), ("name".to_owned(), json!(self.stack))];
        values.extend(self.parameters.iter().map(|(name, it)| (name.to_snake_case(), json!(it))));
        let width = values.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
        let line = |(name, value): &(String, serde_json::Value)| {
            let value = value.to_string().replace("${", "$${").replace("%{", "%%{");
            format!("  {name:width$} = {}", value.replace("\",\"", "\", \""))
        };
        let first = r#"module "dead_letter_office" {"#.to_owned();
        [first].into_iter().chain(values.iter().map(line)).chain(["}".to_owned()]).collect()
    }

    /// The deploy, and a drill of `queue`.
    pub fn commands(&self, queue: &QueueArn) -> [String; 2] {
        let profile = self.profile.map(quote);
        let deploy = match (self.tool, &self.source) {
            (Tool::Sam, Source::Bundle(_)) => "sam deploy".to_owned(),
            (Tool::Sam, Source::Checkout) => "sam build && sam deploy".to_owned(),
            (Tool::Terraform, _) => {
                let profile = profile.as_ref().map(|it| format!("AWS_PROFILE={it} "));
                let place =
                    format!("{}AWS_REGION={}", profile.unwrap_or_default(), quote(&self.region));
                format!("terraform init && {place} terraform apply")
            }
        };
        let profile = profile.map(|it| format!(" --profile {it}")).unwrap_or_default();
        // By its ARN, which also says the Region and refuses another account.
        [deploy, format!("dlo drill {queue} --now --stack {}{profile}", self.stack)]
    }
}
