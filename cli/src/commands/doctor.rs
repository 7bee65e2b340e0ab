use clap::Args;
use dlo_model::{QueueRef, human};
use dlo_operations::doctor;
use serde_json::json;

use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    output,
};

/// Audit a queue's dead-letter set-up, or every queue's in the Region. It only reads
#[derive(Args)]
#[command(after_help = "Examples:\n  dlo doctor\n  dlo doctor orders --json")]
pub struct Doctor {
    /// A source queue or a dead-letter queue
    #[arg(value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
}

impl Doctor {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let survey = doctor::survey(&context.aws, self.queue.as_ref()).await?;
        let findings = doctor::audit(&survey, self.queue.as_ref().map(QueueRef::name));
        if context.json {
            output::json(&json!({"findings": findings, "not_checked": survey.not_checked}))?;
        } else {
            for finding in &findings {
                output::print(&format!(
                    "{}: {} [{}]\n  Fix: {}",
                    finding.queue, finding.problem, finding.code, finding.fix
                ))?;
            }
        }
        survey
            .not_checked
            .iter()
            .for_each(|why| output::say(&format!("warning: not checked: {why}")));
        output::say(&format!("{}.", human::count(findings.len() as u64, "finding")));
        Ok(if findings.is_empty() && survey.not_checked.is_empty() {
            Exit::Done
        } else {
            Exit::Partial
        })
    }
}
