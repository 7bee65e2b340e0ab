//! Everything that the doctor looks at, in one result.

use aws_config::SdkConfig;
use dlo_model::{QueueName, QueueRef};
use dlo_outbound::{Checkup, Problem};
use dlo_runtime::{BadSettings, Deadline, Settings};
use serde::Serialize;

use super::{
    Finding, Ignored, Services,
    audit::{audit, wanted},
    functions::{Functions, by_stack},
    parameters::check_parameters,
    tags::bad_tags,
};
use crate::{
    OperationError, Stack,
    lookup::placed,
    survey::{Survey, Surveyed, survey},
};

/// Its JSON is that of `dlo doctor --json`.
#[derive(Default, Serialize)]
pub struct Examination {
    /// Gravest first.
    pub findings: Vec<Finding>,
    /// How many more there are, which the person chose not to see.
    pub ignored: usize,
    pub dead_letter_queues: Vec<DeadLetterQueue>,
    pub services: Vec<Checkup>,
    pub not_checked: Vec<String>,
    #[serde(skip)]
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct DeadLetterQueue {
    /// The profile and Region, when several are read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    pub queue: QueueName,
    /// The names of stacks. Nothing, if the stacks could not be listed.
    pub watched_by: Option<Vec<String>>,
}

/// Which stacks are checked.
enum Scope<'a> {
    Every,
    Bucket(&'a str),
    Named(Vec<String>),
}

impl Scope<'_> {
    fn has(&self, stack: &str, its_bucket: &str) -> bool {
        match self {
            Self::Every => true,
            Self::Bucket(bucket) => *bucket == its_bucket,
            Self::Named(names) => names.iter().any(|name| name == stack),
        }
    }
}

/// With `only`, that queue and the ones that it is paired with.
///
/// The services are those that the `local` settings name, so that they can be tried before a
/// deploy. Otherwise they are those of the stack that uses `bucket`, or else of the stacks that
/// watch `only`, or else of every stack.
pub async fn examine(
    aws: &SdkConfig,
    only: Option<&QueueRef>,
    bucket: Option<&str>,
    local: Settings<'_>,
    deadline: &Deadline,
) -> Result<Examination, OperationError> {
    let (survey, stacks) = tokio::join!(survey(aws, only), Stack::all(aws));
    // The audit is of use to someone who has no stack, and may not look for one.
    let (survey, stacks) = (survey?, stacks.ok());
    let only = only.map(QueueRef::name);
    let watched = |queue: &Surveyed| {
        let watched_by = stacks.as_ref().map(|stacks| queue.watchers(stacks));
        DeadLetterQueue { place: None, queue: queue.name().clone(), watched_by }
    };
    let dead_letter_queues = wanted(&survey, only).filter(|it| survey.is_dead_letter_queue(it));
    let mut examination = Examination {
        findings: audit(&survey, stacks.as_deref().unwrap_or_default(), only),
        dead_letter_queues: dead_letter_queues.map(watched).collect(),
        not_checked: survey.not_checked.clone(),
        ..Examination::default()
    };

    let mut known = Vec::new();
    match Services::read(local, aws) {
        Err(problems) => examination.services.push(wrong_settings("The DLO_ variables", &problems)),
        Ok(local) if !local.is_empty() => {
            examination.services = local.check_from_here(aws, deadline).await;
            examination.services.extend(local.check_rules("The DLO_ variables"));
            known.push(local);
        }
        Ok(_) => {
            let scope = match (bucket, only) {
                (Some(bucket), _) => Scope::Bucket(bucket),
                (None, Some(_)) => Scope::Named(examination.watchers()),
                (None, None) => Scope::Every,
            };
            known =
                examination.check_stacks(&scope, &stacks.unwrap_or_default(), &survey, aws).await;
        }
    }
    let stack = if let [only] = &known[..] { Some(only) } else { None };
    examination.findings.extend(wanted(&survey, only).flat_map(|queue| bad_tags(queue, stack)));
    examination.findings.sort_by_key(|finding| finding.severity);
    Ok(examination)
}

impl Examination {
    /// One examination from those of several places.
    pub fn combine(examinations: Vec<(Option<String>, Self)>) -> Self {
        let mut all = Self::default();
        for (place, one) in examinations {
            let here = |text: &String| placed(place.as_deref(), text);
            let findings = one.findings.into_iter();
            all.findings.extend(findings.map(|it| Finding { place: place.clone(), ..it }));
            let queues = one.dead_letter_queues.into_iter();
            all.dead_letter_queues
                .extend(queues.map(|it| DeadLetterQueue { place: place.clone(), ..it }));
            let services = one.services.into_iter();
            all.services.extend(services.map(|it| Checkup { service: here(&it.service), ..it }));
            all.not_checked.extend(one.not_checked.iter().map(here));
            all.notes.extend(one.notes.iter().map(here));
        }
        all.findings.sort_by_key(|finding| finding.severity);
        all
    }

    pub fn ignore(&mut self, ignored: &[Ignored]) {
        let is_ignored = |finding: &mut Finding| ignored.iter().any(|it| it.covers(finding));
        self.ignored += self.findings.extract_if(.., is_ignored).count();
        self.services.retain_mut(|Checkup { problems, .. }| {
            let is_ignored = |it: &mut Problem| ignored.iter().any(|one| one.has_code(&it.code));
            let taken = problems.extract_if(.., is_ignored).count();
            self.ignored += taken;
            taken == 0 || !problems.is_empty()
        });
    }

    pub fn problems(&self) -> usize {
        self.findings.len() + self.services.iter().map(|it| it.problems.len()).sum::<usize>()
    }

    fn watchers(&self) -> Vec<String> {
        self.dead_letter_queues.iter().filter_map(|it| it.watched_by.clone()).flatten().collect()
    }

    /// Returns the services of each stack whose settings can be read.
    async fn check_stacks(
        &mut self,
        scope: &Scope<'_>,
        stacks: &[Stack],
        survey: &Survey,
        aws: &SdkConfig,
    ) -> Vec<Services> {
        let stacks: Vec<_> = stacks.iter().filter(|it| scope.has(&it.name, &it.bucket)).collect();
        let mut functions = by_stack(&survey.consumers);
        functions.retain(|it| scope.has(it.stack, it.bucket));
        if let (Scope::Bucket(bucket), [], []) = (scope, &stacks[..], &functions[..]) {
            self.notes
                .push(format!("No stack was found that uses {bucket}, so no service was checked."));
        }
        for stack in stacks {
            match check_parameters(stack, aws).await {
                Ok(checkup) => self.services.extend(checkup),
                Err(error) => self.not_checked.push(format!("AlertEmail ({error})")),
            }
        }
        let mut known = Vec::new();
        for of_stack in functions {
            known.extend(self.check_services(&of_stack, aws).await);
        }
        known
    }

    /// Returns the stack's services, if its settings can be read.
    async fn check_services(
        &mut self,
        functions: &Functions<'_>,
        aws: &SdkConfig,
    ) -> Option<Services> {
        let name = format!("Stack {}", functions.stack);
        let services = match Services::read(functions.settings(), aws) {
            Ok(services) => services,
            // Its functions would not start, and could not say why.
            Err(problems) => {
                self.services.push(wrong_settings(&name, &problems));
                return None;
            }
        };
        self.services.extend(services.check_rules(&name));
        for checked in functions.check_services(&aws_sdk_lambda::Client::new(aws)).await {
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
