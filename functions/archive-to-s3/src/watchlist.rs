//! Which queues are watched: those listed, those that match a pattern, and those tagged.

use std::{collections::BTreeMap, str::FromStr};

use dlo_model::{QueueName, QueueRef, ledger::tags::asks_to_be_watched};
use dlo_queue::Queues;
use dlo_runtime::{
    Settings,
    aws::{AwsError, Fault},
};
use futures::{StreamExt, stream};
use tracing::warn;
use wildmatch::WildMatch;

use crate::namesakes;

pub const QUEUES_AT_ONCE: usize = 16;

enum Entry {
    Queue(QueueRef),
    Pattern(String),
}

impl FromStr for Entry {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let expected = "a queue's name, URL or ARN, in which `*` may stand for part of the name";
        let queue = text.replace('*', "x").parse::<QueueRef>().map_err(|_| expected)?;
        match text.rsplit([':', '/']).next().filter(|name| name.contains('*')) {
            Some(name) => Ok(Self::Pattern(name.to_owned())),
            None if text.contains('*') => Err(expected),
            None => Ok(Self::Queue(queue)),
        }
    }
}

pub struct Watchlist {
    listed: BTreeMap<QueueName, QueueRef>,
    patterns: Vec<String>,
    takes_tagged: bool,
    /// The stack's own queues, whose names a pattern may match by chance.
    own: Vec<QueueName>,
    /// A sentence for each listed queue that is not watched, because an earlier one has its name.
    pub clashes: Vec<String>,
}

impl Watchlist {
    pub fn read(settings: &mut Settings<'_>, own: Vec<QueueName>) -> Self {
        let mut watchlist = Self {
            listed: BTreeMap::new(),
            patterns: Vec::new(),
            takes_tagged: settings.switch("DLO_WATCH_TAGGED"),
            own,
            clashes: Vec::new(),
        };
        let entries: Vec<Entry> = settings.list("DLO_QUEUES");
        if entries.is_empty() && !watchlist.takes_tagged && !settings.has_problem_with("DLO_QUEUES")
        {
            settings.problem("`DLO_QUEUES` is not set; expected the dead-letter queues to watch, separated by commas".to_owned());
        }
        for entry in entries {
            match entry {
                Entry::Queue(queue) => {
                    let first = watchlist
                        .listed
                        .entry(queue.name().clone())
                        .or_insert_with(|| queue.clone());
                    watchlist.clashes.extend(namesakes::clash(first, &queue));
                }
                Entry::Pattern(pattern) => watchlist.patterns.push(pattern),
            }
        }
        watchlist
    }

    pub fn is_one_queue(&self) -> bool {
        self.listed.len() == 1 && self.patterns.is_empty() && !self.takes_tagged
    }

    /// Whether the owner named it, rather than its being found.
    pub fn lists(&self, name: &QueueName) -> bool {
        self.listed.contains_key(name)
    }

    /// Whether a watched queue was asked for by name or by tag, and not just matched by a pattern.
    pub async fn was_asked_for(&self, name: &QueueName, queues: &Queues) -> bool {
        if self.lists(name) || !self.matches_pattern(name) {
            return true;
        }
        let queue = QueueRef::Name(name.clone());
        self.takes_tagged && queues.tags(&queue).await.is_ok_and(|tags| asks_to_be_watched(&tags))
    }

    fn matches_pattern(&self, name: &QueueName) -> bool {
        self.patterns.iter().any(|pattern| WildMatch::new(pattern).matches(name.as_str()))
    }

    /// Every watched queue, and why there may be more.
    pub async fn all(&self, queues: &Queues) -> (Vec<QueueRef>, Option<AwsError>) {
        let mut all = self.listed.clone();
        let prefix = match &self.patterns[..] {
            [] if !self.takes_tagged => return (all.into_values().collect(), None),
            [only] if !self.takes_tagged => only.split('*').next().unwrap_or_default(),
            _ => "",
        };
        let (found, mut failure) = queues
            .list(prefix)
            .await
            .map_or_else(|error| (Vec::new(), Some(error)), |found| (found, None));
        let others = found.into_iter().filter(|queue| !self.lists(queue.name()));
        let mut checks = stream::iter(others)
            .map(|queue| async move { (self.takes(&queue, queues).await, queue) })
            .buffered(QUEUES_AT_ONCE);
        while let Some((is_watched, queue)) = checks.next().await {
            match is_watched {
                Ok(true) => {
                    all.insert(queue.name().clone(), queue);
                }
                Ok(false) => {}
                Err(error) => failure = Some(error),
            }
        }
        (all.into_values().collect(), failure)
    }

    /// The queue that an alarm or a nudge names, if it is watched.
    pub async fn find(&self, name: &QueueName, queues: &Queues) -> Option<QueueRef> {
        if let Some(listed) = self.listed.get(name) {
            return Some(listed.clone());
        }
        let queue = QueueRef::Name(name.clone());
        let is_watched = self
            .takes(&queue, queues)
            .await
            .inspect_err(|error| warn!(queue = %name, %error, "left to the schedule"));
        is_watched.unwrap_or(false).then_some(queue)
    }

    async fn takes(&self, queue: &QueueRef, queues: &Queues) -> Result<bool, AwsError> {
        let is_match = self.matches_pattern(queue.name());
        if is_match || !self.takes_tagged {
            return Ok(is_match && !self.own.contains(queue.name()));
        }
        match queues.tags(queue).await {
            // Other teams' queues may be closed to us, and a deleted one stays listed for a minute.
            Err(error) if matches!(error.fault(), Fault::Forbidden | Fault::Missing) => Ok(false),
            tags => Ok(asks_to_be_watched(&tags?)),
        }
    }
}
