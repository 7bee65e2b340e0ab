//! Finding the queue, ledger or incident that a person named, or saying what they may have meant.

use anyhow::{anyhow, bail};
use dlo_model::{
    IncidentId, QueueFacts, QueueRef,
    ledger::{Counts, Ledger},
};
use dlo_queue::Queue;
use dlo_runtime::aws::Fault;

use super::Context;
use crate::{exit::usage, output};

const IDS_SUGGESTED: usize = 6;

impl Context {
    pub async fn open(&self, given: &QueueRef) -> anyhow::Result<(Queue, QueueFacts)> {
        match self.queues.open(given).await {
            Err(error) if error.fault() == Fault::Missing => Err(self.no_such_queue(given).await),
            opened => Ok(opened?),
        }
    }

    async fn no_such_queue(&self, given: &QueueRef) -> anyhow::Error {
        let (name, all) = (given.name().as_str(), self.queues.list("").await.unwrap_or_default());
        let likeness = |queue: &QueueRef| {
            strsim::jaro_winkler(&name.to_lowercase(), &queue.name().as_str().to_lowercase())
        };
        let nearest = all
            .iter()
            .filter(|it| it.name() != given.name() && likeness(it) > 0.8)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let fix = nearest.map_or("check its name, --region and --profile".to_owned(), |it| {
            format!("did you mean `{}`?", it.name())
        });
        anyhow!(
            "there is no queue `{name}` in {}; {fix}",
            self.aws.region().map_or("this Region", AsRef::as_ref)
        )
    }

    /// One queue's ledger, or every queue's.
    pub async fn ledgers(&self, queue: Option<&QueueRef>) -> anyhow::Result<Vec<Ledger>> {
        let store = self.store()?;
        let Some(queue) = queue else {
            let (ledgers, mut errors) = store.ledgers(store.queues().await?).await;
            if let Some(error) = errors.pop_if(|_| ledgers.is_empty()) {
                return Err(error.into());
            }
            errors.iter().for_each(|error| output::say(&format!("warning: {error}")));
            return Ok(ledgers);
        };
        match (store.ledger(queue.name()).await?, queue) {
            (Some(ledger), QueueRef::Arn(arn)) if ledger.counts.queue_arn != *arn => {
                bail!("this bucket serves {}, not {arn}; check --bucket", ledger.counts.queue_arn)
            }
            (None, _) => self.open(queue).await.map(|_| Vec::new()),
            (Some(ledger), _) => Ok(vec![ledger]),
        }
    }
}

/// The one incident whose id starts with `given`, and the position of its ledger.
pub fn find_incident<'c>(
    given: &str,
    ledgers: impl Iterator<Item = &'c Counts>,
) -> anyhow::Result<(usize, IncidentId)> {
    let start = given.trim().to_ascii_lowercase();
    let all = ledgers
        .enumerate()
        .flat_map(|(position, counts)| counts.incidents.keys().map(move |id| (position, *id)));
    let found: Vec<_> =
        all.filter(|(_, id)| !start.is_empty() && id.to_string().starts_with(&start)).collect();
    match found[..] {
        [only] => Ok(only),
        [] => bail!("no incident's id starts with `{start}`; `dlo incidents --all` lists them"),
        _ => {
            let some: Vec<_> =
                found.iter().take(IDS_SUGGESTED).map(|(_, id)| id.to_string()).collect();
            Err(usage(format!("`{start}` could be {}; give more of the id", some.join(" or "))))
        }
    }
}
