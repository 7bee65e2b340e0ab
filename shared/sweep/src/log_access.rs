//! Which log a source queue's consumer writes, and whether this run may read it.

use std::time::Duration;

use dlo_logs::{Budget, LambdaConsumer, Logs, Lookup, Search, Trouble, Wanted};
use dlo_model::{
    QueueFacts,
    causes::Role,
    ledger::{Consumer, ConsumerFunction, LogGroups, Profile},
};
use dlo_runtime::{Deadline, aws::Fault};
use jiff::Timestamp;
use tracing::warn;

/// Letters are waiting to be committed meanwhile.
const LONGEST_ASKING: Duration = Duration::from_secs(3);
const CALLS_PER_COUNT: u32 = 15;

#[derive(Clone)]
pub struct LogAccess {
    pub logs: Logs,
    pub searcher: Searcher,
}

#[derive(Clone)]
pub enum Searcher {
    /// It may read only these groups.
    Stack(LogGroups),
    /// `dlo`, with the group that the person named. It may read whichever its credentials allow.
    Person { group: Option<String>, patience: Patience },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// A later sweep looks again for what is not found.
    LooksAgain,
    /// There will be no later sweep.
    OneLook,
}

/// A consumer, with all that a search can use of it.
pub(crate) struct Found {
    pub consumer: Consumer,
    pub function: Option<LambdaConsumer>,
}

impl LogAccess {
    /// Nothing, if the log group is not known because Lambda did not answer.
    pub(crate) async fn consumer(
        &self,
        source: &str,
        profile: &Profile,
        deadline: &Deadline,
    ) -> Option<Found> {
        let function = self.function(source, deadline).await;
        let is_answered = function.is_ok();
        let function = function.unwrap_or_else(|error| {
            warn!(source, error, "could not ask Lambda for the queue's consumer");
            None
        });
        let of_function = function.as_ref().map(|function| function.log_group.as_str());
        let tagged = profile.log_group.as_deref();
        let log_group = match &self.searcher {
            Searcher::Stack(groups) => groups.choose(tagged, of_function),
            Searcher::Person { group, .. } => {
                group.as_deref().or(tagged).or(of_function).map(str::to_owned)
            }
        };
        let noted = function.as_ref().map(|function| ConsumerFunction {
            name: function.name.clone(),
            log_group: function.log_group.clone(),
            deployed_at: function.deployed_at,
            reports_item_failures: function.reports_item_failures,
        });
        let found = Found { consumer: Consumer { function: noted, log_group }, function };
        (is_answered || found.consumer.log_group.is_some()).then_some(found)
    }

    async fn function(
        &self,
        source: &str,
        deadline: &Deadline,
    ) -> Result<Option<LambdaConsumer>, String> {
        let Ok(source) = source.parse() else { return Ok(None) };
        let asked = deadline.at_most(LONGEST_ASKING).limit(self.logs.consumer(&source)).await;
        match asked.map_err(|late| late.to_string())? {
            Err(error) if matches!(error.fault(), Fault::Forbidden | Fault::Missing) => Ok(None),
            answer => answer.map_err(|error| error.to_string()),
        }
    }

    /// For how many of these messages the consumer of `source` has logged an error. Nothing, if its
    /// log is not known or cannot be read.
    pub async fn count_failures(
        &self,
        source: &QueueFacts,
        profile: &Profile,
        sent: &[(String, Timestamp)],
        deadline: Deadline,
    ) -> Option<u64> {
        let found = self.consumer(source.arn.as_str(), profile, &deadline).await?;
        let wanted = |(message_id, sent_at): &(String, Timestamp)| Wanted {
            message_id: message_id.clone(),
            job_id: None,
            payload_ids: Vec::new(),
            sent_at: *sent_at,
            first_received_at: None,
            archived_at: deadline.now(),
            is_fifo: false,
        };
        let letters: Vec<_> = sent.iter().map(wanted).collect();
        let group = found.consumer.log_group.as_deref()?;
        let search =
            Search { group, letters: &letters, source: None, consumer: found.function.as_ref() };
        let searched =
            self.logs.search(search, &mut Budget { calls: CALLS_PER_COUNT, deadline }).await;
        if matches!(
            searched.trouble,
            Some(Trouble::Denied | Trouble::Missing | Trouble::InfrequentAccess)
        ) {
            return None;
        }
        let is_failure = |lookup: &&Lookup| matches!(lookup, Lookup::Found(finding) if finding.role != Role::Bystander);
        Some(searched.lookups.iter().filter(is_failure).count() as u64)
    }

    /// Whether the stack may be able to read a log that this run cannot.
    pub(crate) fn defers_to_stack(&self, profile: &Profile) -> bool {
        profile.reads_logs && matches!(self.searcher, Searcher::Person { .. })
    }

    pub(crate) fn patience(&self) -> Patience {
        match self.searcher {
            Searcher::Stack(_) => Patience::LooksAgain,
            Searcher::Person { patience, .. } => patience,
        }
    }
}
