//! Everything that the doctor looks at, in one result.

use std::time::Duration;

use aws_config::SdkConfig;
use dlo_model::QueueRef;
use dlo_outbound::Checkup;
use dlo_runtime::{BadSettings, Deadline, Settings};
use serde::Serialize;

use super::{
    Finding, Services,
    audit::{audit, wanted},
    stacks::{Stack, stacks},
    survey::survey,
    tags::bad_tags,
};
use crate::OperationError;

const CHECK_TIME: Duration = Duration::from_secs(15);

/// Its JSON is that of `dlo doctor --json`.
#[derive(Default, Serialize)]
pub struct Examination {
    pub findings: Vec<Finding>,
    pub services: Vec<Checkup>,
    pub not_checked: Vec<String>,
}

/// With `only`, that queue and the ones that it is paired with.
///
/// The services are those that the `local` settings name, so that they can be tried before a
/// deploy. Otherwise they are those of the stack that uses `bucket`, or of every stack.
pub async fn examine(
    aws: &SdkConfig,
    only: Option<&QueueRef>,
    bucket: Option<&str>,
    local: Settings<'_>,
    deadline: &Deadline,
) -> Result<Examination, OperationError> {
    let survey = survey(aws, only).await?;
    let only = only.map(QueueRef::name);
    let mut examination = Examination { findings: audit(&survey, only), ..Examination::default() };
    examination.not_checked.clone_from(&survey.not_checked);

    let mut known = Vec::new();
    match Services::read(local, aws) {
        Err(problems) => examination.services.push(wrong_settings("The DLO_ variables", &problems)),
        Ok(local) if !local.is_empty() => {
            examination.services = local.check_from_here(aws, &deadline.at_most(CHECK_TIME)).await;
            examination.services.extend(local.check_rules("The DLO_ variables"));
            known.push(local);
        }
        // Nothing says that this queue has anything to do with a stack.
        Ok(_) if only.is_some() && bucket.is_none() => {}
        Ok(_) => {
            for stack in stacks(&survey.consumers, bucket) {
                known.extend(examination.check_stack(&stack, aws).await);
            }
        }
    }
    let stack = if let [only] = &known[..] { Some(only) } else { None };
    examination.findings.extend(wanted(&survey, only).flat_map(|queue| bad_tags(queue, stack)));
    Ok(examination)
}

impl Examination {
    pub fn problems(&self) -> usize {
        self.findings.len() + self.services.iter().map(|it| it.problems.len()).sum::<usize>()
    }

    /// Returns the stack's services, if its settings can be read.
    async fn check_stack(&mut self, stack: &Stack<'_>, aws: &SdkConfig) -> Option<Services> {
        let name = format!("Stack {}", stack.name);
        let services = match Services::read(stack.settings(), aws) {
            Ok(services) => services,
            // Its functions would not start, and could not say why.
            Err(problems) => {
                self.services.push(wrong_settings(&name, &problems));
                return None;
            }
        };
        self.services.extend(services.check_rules(&name));
        for checked in stack.check_services(&aws_sdk_lambda::Client::new(aws)).await {
            match checked {
                Ok(checkups) => self.services.extend(checkups.into_iter().map(|checkup| Checkup {
                    service: format!("{name}, {}", checkup.service),
                    ..checkup
                })),
                Err(why) => self.not_checked.push(why),
            }
        }
        Some(services)
    }
}

fn wrong_settings(name: &str, BadSettings(problems): &BadSettings) -> Checkup {
    let mut checkup = Checkup::of(name);
    for problem in problems {
        checkup.add("wrong_setting", problem, "correct that setting");
    }
    checkup
}
