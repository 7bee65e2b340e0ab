//! The dead-letter queues that a stack could watch, with what it would need for each.

use std::collections::BTreeSet;

use aws_config::SdkConfig;
use dlo_logs::Logs;
use dlo_model::{QueueArn, QueueName, QueueRef, ledger::tags::log_group_in};
use dlo_queue::Queues;
use dlo_sweep::Policy;
use futures::{StreamExt, stream};

use crate::{
    OperationError, Stack,
    lookup::no_such_queue,
    survey::{Survey, Surveyed, survey_queues},
};

const QUEUES_AT_ONCE: usize = 4;
/// AWS's own key, whose policy lets every role use it through SQS.
const KEY_OF_SQS: &str = "alias/aws/sqs";

pub struct Candidate {
    pub arn: QueueArn,
    pub letters: u64,
    pub sources: Vec<QueueName>,
    pub log_groups: BTreeSet<String>,
    /// Its own and its sources', each an ARN, an id or an alias.
    pub keys: BTreeSet<String>,
    pub watched_by: Vec<String>,
    /// Why `log_groups` may not be whole.
    problem: Option<String>,
}

pub struct Candidates {
    /// Deepest first.
    pub queues: Vec<Candidate>,
    pub stacks: Vec<Stack>,
    /// What could not be read, and why.
    pub warnings: BTreeSet<String>,
}

/// Those that are `chosen`, whatever their names, or else all that look like dead-letter queues.
pub async fn candidates(
    aws: &SdkConfig,
    chosen: &[QueueRef],
) -> Result<Candidates, OperationError> {
    let (survey, stacks) = tokio::join!(survey_queues(aws, None), Stack::all(aws));
    let (survey, stacks, logs) = (survey?, stacks?, Logs::connect(aws));
    let mut wanted = Vec::new();
    for given in chosen {
        let is_meant =
            |it: &&Surveyed| !matches!(given, QueueRef::Arn(arn) if *arn != it.facts.arn);
        let Some(queue) = survey.queues.get(given.name()).filter(is_meant) else {
            return Err(no_such_queue(&Queues::connect(aws), given.name()).await);
        };
        Policy::default().check_sweepable(&queue.facts)?;
        wanted.push(queue);
    }
    if chosen.is_empty() {
        let is_offered = |it: &&Surveyed| {
            survey.is_dead_letter_queue(it) && it.target().is_none() && !it.is_internal()
        };
        wanted.extend(survey.queues.values().filter(is_offered));
    }
    let described: Vec<_> =
        wanted.into_iter().map(|queue| describe(queue, &survey, &stacks, &logs)).collect();
    let mut queues: Vec<_> = stream::iter(described).buffered(QUEUES_AT_ONCE).collect().await;
    queues.sort_by(|a, b| (b.letters, a.arn.name()).cmp(&(a.letters, b.arn.name())));
    queues.dedup_by(|a, b| a.arn == b.arn);
    let problems = queues.iter().filter_map(|queue| queue.problem.clone());
    let warnings = problems.chain(survey.not_checked.iter().cloned()).collect();
    Ok(Candidates { queues, stacks, warnings })
}

async fn describe(queue: &Surveyed, survey: &Survey, stacks: &[Stack], logs: &Logs) -> Candidate {
    let sources = survey.sources_of(queue);
    let (mut log_groups, mut problem) = (BTreeSet::from_iter(log_group_in(&queue.tags)), None);
    for source in &sources {
        match logs.consumer(&source.facts.arn).await {
            Ok(consumer) => log_groups.extend(consumer.map(|it| it.log_group)),
            Err(error) => problem = Some(format!("consumers' log groups ({})", error.action)),
        }
    }
    let keys = sources.iter().chain([&queue]).filter_map(|it| it.key());
    Candidate {
        arn: queue.facts.arn.clone(),
        letters: queue.facts.depth.total(),
        sources: sources.iter().map(|it| it.name().clone()).collect(),
        log_groups,
        keys: keys.filter(|key| *key != KEY_OF_SQS).map(str::to_owned).collect(),
        watched_by: queue.watchers(stacks),
        problem,
    }
}
