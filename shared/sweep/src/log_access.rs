//! Which log a source queue's consumer writes, and whether this run may read it.

use std::time::Duration;

use dlo_logs::{LambdaConsumer, Logs};
use dlo_model::ledger::{Consumer, ConsumerFunction, LogGroups, Profile};
use dlo_runtime::{Deadline, aws::Fault};
use tracing::warn;

/// Letters are waiting to be committed meanwhile.
const LONGEST_ASKING: Duration = Duration::from_secs(3);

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
