use std::{fs, path::PathBuf};

use anyhow::{Context as _, bail};
use clap::Args;
use dlo_frontend::{Archive, Connection, words};
use dlo_model::QueueRef;
use dlo_operations::setup::{self, Plan, SecretChoice, Secrets};
use dlo_runtime::LogGroup;
use serde_json::json;

use super::{
    bundle::Source,
    deploy_file::{Deploy, Tool},
    queues,
    services::ServiceArgs,
};
use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::{Exit, Refusal, usage},
    output,
};

const DEFAULT_STACK: &str = "dead-letter-office";

/// Set up a stack: choose queues, a tracker and chat, and write the deploy's settings
///
/// It changes no queue and deploys nothing. It asks before it stores a secret. With no terminal, what
/// no flag gives is left out. --stack names the new stack [default: dead-letter-office].
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo init --bundle dead-letter-office-0.1.0-arm64.tar.gz
  dlo init --bundle dead-letter-office-0.1.0-arm64.tar.gz --terraform --queue orders-dlq \\
    --project https://github.com/acme/shop --tracker-secret dlo/github --chat none")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Init {
    /// The release bundle, which is unpacked here, or its folder [default: this folder]
    #[arg(long, value_name = "PATH")]
    bundle: Option<PathBuf>,
    /// A dead-letter queue to watch
    #[arg(long, value_delimiter = ',', value_parser = expect::<QueueRef>)]
    queue: Vec<QueueRef>,
    /// The log group of a consumer that is not a Lambda function. Lambda's are found
    #[arg(long, value_name = "GROUP", value_delimiter = ',', value_parser = log_group)]
    log_group: Vec<String>,
    /// Write dead-letter-office.tf, for Terraform or OpenTofu, and not samconfig.toml
    #[arg(long)]
    terraform: bool,
    /// Store the secrets without asking
    #[arg(long)]
    yes: bool,
    /// Replace the file, and the secrets of an earlier run
    #[arg(long)]
    overwrite: bool,
    /// Do not try the secrets, for a service that only the stack's VPC can reach
    #[arg(long)]
    no_check: bool,
    #[command(flatten)]
    services: ServiceArgs,
}

fn log_group(text: &str) -> Result<String, String> {
    expect(text).map(|LogGroup(name)| name)
}

impl Init {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let tool = if self.terraform { Tool::Terraform } else { Tool::Sam };
        let file = tool.file_name();
        if !self.overwrite && fs::exists(file)? {
            return Err(usage(format!("{file} is here already; move it, or pass --overwrite")));
        }
        let source = Source::find(self.bundle.as_deref())?;
        if self.terraform && matches!(source, Source::Checkout) {
            return Err(usage("--terraform needs --bundle; `make bundle` builds one"));
        }
        let place = global.only_place()?;
        let connection = Connection::open(&place, Archive::OfOnlyStack, self.queue.first()).await?;
        let context = Context::of(connection.into(), &global);
        let stack = global.stack.as_deref().unwrap_or(DEFAULT_STACK);

        let candidates = setup::candidates(&context.connection.aws, &self.queue).await?;
        // A deploy keeps each parameter that it is not given, such as one that drains.
        if candidates.stacks.iter().any(|it| it.name == stack) {
            return Err(usage(format!(
                "stack {stack} exists; to change it, edit its parameters and deploy again, or for a second stack pass --stack"
            )));
        }
        queues::show(&candidates);
        let queues =
            if self.queue.is_empty() { queues::ask(candidates.queues)? } else { candidates.queues };
        let mut plan =
            Plan { queues, log_groups: self.log_group.clone(), tracker: None, chat: None };
        if !plan.fits_in_lambda() {
            return Err(usage(
                "so many queues and log groups do not fit in Lambda's 4 KB of variables; choose fewer, and then put patterns with `*` in WatchQueues and LogGroups",
            ));
        }
        let secrets = Secrets::connect(&context.connection.aws);
        plan.tracker = self.services.tracker(stack, &secrets).await?;
        plan.chat = self.services.chat(stack, &secrets).await?;
        self.check(&plan, &context).await?;
        self.store_secrets(&mut plan, &secrets).await?;

        let region = context.connection.aws.region().map(ToString::to_string).unwrap_or_default();
        let (profile, parameters) = (place.profile.as_deref(), plan.parameters());
        let deploy = Deploy { tool, source, stack, profile, region, parameters };
        fs::write(file, deploy.file()).with_context(|| format!("{file} could not be written"))?;
        queues::warn_of_gaps(&plan);
        let commands = deploy.commands(&plan.queues.first().context("no queue was chosen")?.arn);
        if context.json {
            output::json(
                &json!({"file": file, "parameters": deploy.parameters, "commands": commands}),
            )?;
        } else {
            output::say(&format!(
                "Wrote {file}. Deploy it, and then send one marked letter through:"
            ));
            output::print(&commands.join("\n"))?;
        }
        Ok(Exit::Done)
    }

    async fn check(&self, plan: &Plan, context: &Context) -> anyhow::Result<()> {
        let services = plan
            .services(&context.connection.aws)
            .map_err(|problems| usage(problems.to_string()))?;
        if self.no_check {
            return Ok(());
        }
        let checkups = services.check_from_here(&context.connection.aws, &context.deadline).await;
        checkups.iter().for_each(|checkup| output::say(&words::doctor::checkup(checkup)));
        if checkups.iter().any(|checkup| !checkup.problems.is_empty()) {
            bail!("nothing was stored; mend that and run it again, or pass --no-check");
        }
        Ok(())
    }

    async fn store_secrets(&self, plan: &mut Plan, secrets: &Secrets) -> anyhow::Result<()> {
        let mut changes = Vec::new();
        for secret in plan.secrets() {
            let SecretChoice::Typed { name, .. } = secret else { continue };
            let exists = secrets.find(name).await?.is_some();
            if exists && self.yes && !self.overwrite {
                return Err(usage(format!(
                    "the secret {name} exists; use it with --tracker-secret or --chat-secret, or pass --overwrite"
                )));
            }
            changes
                .push(format!("{} {name}", if exists { "replace the value of" } else { "create" }));
        }
        if !changes.is_empty() && !self.yes {
            let question = format!("In Secrets Manager, {}?", changes.join(" and "));
            if !output::can_ask() || output::ask(&question).is_err() {
                let message = "not confirmed, so nothing was stored; with no terminal, pass --yes";
                return Err(Refusal(Exit::Unconfirmed, message.to_owned()).into());
            }
        }
        for secret in plan.secrets_mut() {
            secrets.store(secret).await?;
        }
        Ok(())
    }
}
