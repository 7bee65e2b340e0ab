//! Every log group, the account's quota, and what can go wrong with a call.

use std::collections::{BTreeMap, VecDeque};

use dlo_logs::{Filter, Function, Mapping, Order, Page};
use dlo_runtime::aws::AwsError;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::{
    consumer::Consumer,
    group::{Access, LogGroup},
};
use crate::refusal;

const FILTER_MAX_STREAMS: usize = 100;
/// Only searches that begin in 2024 or later can run newest first.
const NEWEST_FIRST_SINCE: Timestamp = Timestamp::constant(1_704_067_200, 0);

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LogFaults {
    /// How long a search takes to answer.
    pub latency_ms: u64,
    /// Searches beyond these are throttled.
    pub calls_per_second: usize,
    /// How much of a group one call searches. AWS does not publish its own figure.
    pub scan_bytes: usize,
    /// The chance that a call searches nothing, and gives an empty page with a token.
    pub empty_page: f64,
    /// The chance of a server error.
    pub unavailable: f64,
    /// How long the events of `PutLogEvents` take to be found.
    pub ingestion_ms: i64,
}

impl Default for LogFaults {
    fn default() -> Self {
        Self {
            latency_ms: 0,
            calls_per_second: 5,
            scan_bytes: 8 << 20,
            empty_page: 0.1,
            unavailable: 0.0,
            ingestion_ms: 0,
        }
    }
}

pub struct CloudWatchLogs {
    pub faults: LogFaults,
    pub groups: BTreeMap<String, LogGroup>,
    pub consumers: Vec<Consumer>,
    /// By operation, Lambda's and the refused ones included.
    pub calls: BTreeMap<String, u64>,
    /// Every pattern that was sent, as AWS's audit trail would record it.
    pub patterns: Vec<String>,
    recent_searches: VecDeque<Timestamp>,
    /// Its own, so that a call to Logs changes no draw of SQS or S3.
    random: fastrand::Rng,
}

impl CloudWatchLogs {
    pub(crate) fn new(seed: u64) -> Self {
        let (faults, groups, consumers, calls, patterns, recent_searches) = Default::default();
        let random = fastrand::Rng::with_seed(seed);
        Self { faults, groups, consumers, calls, patterns, recent_searches, random }
    }

    /// Creates the group if there is none.
    pub fn group(&mut self, name: &str) -> &mut LogGroup {
        self.groups.entry(name.to_owned()).or_default()
    }

    pub(crate) fn count(&mut self, operation: &str) {
        *self.calls.entry(operation.to_owned()).or_default() += 1;
    }

    pub(crate) fn filter(&mut self, filter: Filter<'_>, now: Timestamp) -> Result<Page, AwsError> {
        self.count("FilterLogEvents");
        self.patterns.extend(filter.pattern.map(str::to_owned));
        self.recent_searches.retain(|at| now.duration_since(*at) < SignedDuration::from_secs(1));
        if self.recent_searches.len() >= self.faults.calls_per_second {
            return Err(refusal("ThrottlingException"));
        }
        self.recent_searches.push_back(now);
        if self.random.f64() < self.faults.unavailable {
            return Err(refusal("ServiceUnavailableException"));
        }
        let is_too_old =
            filter.order == Order::NewestFirst && filter.span.from < NEWEST_FIRST_SINCE;
        if filter.streams.len() > FILTER_MAX_STREAMS || is_too_old {
            return Err(refusal("InvalidParameterException"));
        }
        let group =
            self.groups.get(filter.group).ok_or_else(|| refusal("ResourceNotFoundException"))?;
        let is_empty = self.random.f64() < self.faults.empty_page;
        match group.access {
            Access::Allowed => {
                group.page(filter, if is_empty { 0 } else { self.faults.scan_bytes }, now)
            }
            Access::Denied => Err(refusal("AccessDeniedException")),
            Access::InfrequentAccess => {
                let message = "This operation is only supported on the Standard log class.";
                Err(AwsError::new("fake", "ValidationException", message))
            }
        }
    }

    pub(crate) fn mappings(&mut self, source_arn: &str) -> Vec<Mapping> {
        self.count("ListEventSourceMappings");
        let readers = self.consumers.iter().filter(|it| it.source_arn == source_arn);
        readers.map(Consumer::mapping).collect()
    }

    pub(crate) fn function(&mut self, name_or_arn: &str) -> Result<Function, AwsError> {
        self.count("GetFunctionConfiguration");
        let name = name_or_arn.rsplit(':').next();
        let found = self.consumers.iter().find(|it| Some(it.name.as_str()) == name);
        found.map(Consumer::function).ok_or_else(|| refusal("ResourceNotFoundException"))
    }
}
