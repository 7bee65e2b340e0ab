//! The checks, as pure functions of a survey.

use std::iter::successors;

use dlo_model::{DAY, QueueName, human};

use super::finding::{Code, Finding};
use crate::{
    Stack,
    survey::{Survey, Surveyed},
};

const DEPTH_METRIC: &str = "ApproximateNumberOfMessagesVisible";
const AGE_METRIC: &str = "ApproximateAgeOfOldestMessage";
const ATTEMPTS_ADVISED: std::ops::RangeInclusive<u32> = 2..=100;

struct Findings<'s> {
    queue: &'s QueueName,
    all: &'s mut Vec<Finding>,
}

impl Findings<'_> {
    fn add(&mut self, code: Code, problem: impl Into<String>, fix: impl Into<String>) {
        self.all.push(Finding::new(self.queue, code, problem, fix));
    }
}

/// With `only`, that queue and the ones that it is paired with.
pub fn wanted<'s>(
    survey: &'s Survey,
    only: Option<&'s QueueName>,
) -> impl Iterator<Item = &'s Surveyed> {
    let is_paired =
        |a: &QueueName, b: &QueueName| survey.queues.get(a).and_then(Surveyed::target) == Some(b);
    let is_wanted = move |(name, queue): &(&QueueName, &Surveyed)| match only {
        Some(only) => *name == only || is_paired(name, only) || is_paired(only, name),
        None => !queue.is_internal(),
    };
    survey.queues.iter().filter(is_wanted).map(|(_, queue)| queue)
}

pub fn audit(survey: &Survey, stacks: &[Stack], only: Option<&QueueName>) -> Vec<Finding> {
    let mut all = Vec::new();
    for queue in wanted(survey, only) {
        let found = &mut Findings { queue: queue.name(), all: &mut all };
        let is_dead_letter_queue = survey.is_dead_letter_queue(queue);
        if is_dead_letter_queue {
            as_dead_letter_queue(queue, &survey.sources_of(queue), found);
            of_cycle(queue, survey, found);
            match stacks.iter().find(|stack| stack.watches(queue.name(), &queue.tags)) {
                // A stack tells of letters whether or not the queue has an alarm.
                Some(stack) => of_age_alarm(survey, stack, found),
                None => of_alarms(survey, found),
            }
        }
        if !is_dead_letter_queue || queue.target().is_some() {
            as_source(queue, survey, found);
        }
        if stacks.iter().any(|stack| stack.created(&queue.facts.arn)) {
            of_own_policy(queue, found);
        }
    }
    all
}

fn of_cycle(queue: &Surveyed, survey: &Survey, found: &mut Findings<'_>) {
    let next = |name: &&QueueName| survey.queues.get(*name)?.target();
    let onward: Vec<_> = successors(queue.target(), next).take(survey.queues.len()).collect();
    if let Some(back) = onward.iter().position(|name| *name == queue.name()) {
        let path: Vec<_> = onward[..=back].iter().map(|name| name.as_str()).collect();
        found.add(
            Code::DeadLetterCycle,
            format!(
                "it dead-letters into {}, so a bad message goes round until it expires",
                path.join(", and that into ")
            ),
            "remove the RedrivePolicy of the queue that is meant to hold the letters",
        );
    }
}

fn of_own_policy(queue: &Surveyed, found: &mut Findings<'_>) {
    if !queue.attributes.get("Policy").is_some_and(|it| it.contains("aws:SecureTransport")) {
        found.add(
            Code::PolicyReplaced,
            "its policy has replaced the stack's, which refuses plain HTTP, and an update of the stack can replace it in turn",
            "add the stack's statement TlsOnly to your policy, and apply that again after each update",
        );
    }
}

fn of_age_alarm(survey: &Survey, stack: &Stack, found: &mut Findings<'_>) {
    let mut alarms = survey.alarms.iter().flatten();
    let on_age = alarms.find(|it| it.queue == found.queue.as_str() && it.metric == AGE_METRIC);
    if let Some(alarm) = on_age {
        found.add(
            Code::AgeAlarmIsBlind,
            format!(
                "alarm {} watches {AGE_METRIC}, which leaves out letters once stack {} has read them three times, or drained them",
                alarm.name, stack.name
            ),
            "alarm on the stack's metric OldestLetterAge instead",
        );
    }
}

fn as_source(queue: &Surveyed, survey: &Survey, found: &mut Findings<'_>) {
    match &queue.facts.redrive_policy {
        None => found.add(
            Code::NoDlq,
            "it has no dead-letter queue, so a bad message is retried until it expires",
            "set a RedrivePolicy, with a maxReceiveCount of 5",
        ),
        Some(policy) if !survey.queues.contains_key(policy.dead_letter_queue.name()) => found.add(
            Code::NoDlq,
            format!(
                "its dead-letter queue, {}, does not exist or cannot be read",
                policy.dead_letter_queue.name()
            ),
            "create that queue, or point the RedrivePolicy at another",
        ),
        Some(policy) if !ATTEMPTS_ADVISED.contains(&policy.max_receive_count) => {
            let count = policy.max_receive_count;
            let harm = if count < 2 {
                "one hiccup dead-letters a message"
            } else {
                "a bad message may expire before it is dead-lettered"
            };
            found.add(
                Code::MaxReceiveCount,
                format!("maxReceiveCount is {count}, so {harm}"),
                "set it to 5, or to 2 or 3 on a FIFO queue",
            );
        }
        Some(_) => {}
    }
    let visibility = queue.facts.visibility_timeout.as_secs();
    for consumer in survey.consumers.iter().filter(|it| it.queue == queue.facts.arn) {
        let (timeout, advised) =
            (consumer.timeout_seconds, 6 * consumer.timeout_seconds + consumer.window_seconds);
        if visibility < advised {
            let problem = format!(
                "its visibility timeout is {visibility} s and {} may run for {timeout} s, so healthy messages can be dead-lettered",
                consumer.function
            );
            found.add(Code::VisibilityTimeout, problem, format!("set VisibilityTimeout to {advised}: six times the timeout, plus the batch window"));
        }
    }
}

fn as_dead_letter_queue(queue: &Surveyed, sources: &[&Surveyed], found: &mut Findings<'_>) {
    let (retention, name) =
        (queue.facts.retention, |it: &Surveyed| it.facts.arn.name().to_string());
    if retention < DAY * 14 {
        found.add(
            Code::ShortRetention,
            format!("it keeps letters for only {}", human::duration(retention)),
            "set MessageRetentionPeriod to 1209600, which is 14 days",
        );
    }
    for source in sources {
        // A FIFO letter's clock starts again when it is dead-lettered.
        if retention <= source.facts.retention && !found.queue.is_fifo() {
            let problem = format!(
                "it keeps letters no longer than {} does, and their age carries over, so they can expire on arrival",
                name(source)
            );
            found.add(
                Code::RetentionNotAboveSource,
                problem,
                "keep 14 days here, and less in the source: 4 is SQS's default",
            );
        }
        if encryption(source) != encryption(queue) {
            let problem = format!(
                "its encryption is {}, and that of {} is {}",
                encryption(queue),
                name(source),
                encryption(source)
            );
            found.add(
                Code::EncryptionMismatch,
                problem,
                "encrypt both alike: a reader needs the key of each",
            );
        }
    }
    if sources.len() > 1 {
        let names: Vec<_> = sources.iter().map(|it| name(it)).collect();
        found.add(
            Code::SharedDlq,
            format!("it is shared by {}, so one flood hides the others' alarms", names.join(", ")),
            "give each source its own dead-letter queue",
        );
    }
    let policy = queue.attributes.get("RedriveAllowPolicy");
    if policy.is_none_or(|it| !it.contains("byQueue") && !it.contains("denyAll")) {
        let fix = if sources.is_empty() {
            "set RedriveAllowPolicy to denyAll"
        } else {
            "set RedriveAllowPolicy to byQueue, naming its source"
        };
        found.add(Code::OpenAllowPolicy, "any queue in the account may dead-letter into it", fix);
    }
}

fn encryption(queue: &Surveyed) -> String {
    match queue.key() {
        Some(key) => format!("KMS key {}", key.rsplit('/').next().unwrap_or(key)),
        None if queue.attributes.get("SqsManagedSseEnabled").is_some_and(|it| it == "true") => {
            "SQS's own".to_owned()
        }
        None => "off".to_owned(),
    }
}

fn of_alarms(survey: &Survey, found: &mut Findings<'_>) {
    let Some(alarms) = &survey.alarms else { return };
    let (on_depth, others): (Vec<_>, Vec<_>) = alarms
        .iter()
        .filter(|it| it.queue == found.queue.as_str())
        .partition(|it| it.metric == DEPTH_METRIC);
    let fix = format!("alarm when {DEPTH_METRIC} is above 0, with missing data as notBreaching");
    match (on_depth.first(), others.first()) {
        (None, None) => found.add(Code::NoAlarm, "no alarm watches it", fix),
        (None, Some(other)) => found.add(
            Code::WrongMetric,
            format!("alarm {} watches {}, which can miss dead letters", other.name, other.metric),
            fix,
        ),
        (Some(alarm), _) if on_depth.iter().all(|it| !it.acts) => {
            found.add(
                Code::AlarmWithoutAction,
                format!("alarm {} has no enabled action, so nobody hears it", alarm.name),
                "add a topic to its AlarmActions, and enable them",
            );
        }
        _ => {}
    }
}
