//! Finding the queue or the incident that a person named, or saying which they may have meant.

use std::{collections::BTreeSet, fmt::Display};

use dlo_model::{QueueArn, QueueFacts, QueueName, QueueRef, ledger::Ledger};
use dlo_queue::{Queue, Queues};
use dlo_runtime::aws::Fault;
use dlo_store::{Days, Store, StoreError};

use crate::OperationError;

const LEAST_LIKENESS: f64 = 0.8;

pub async fn open_queue(
    queues: &Queues,
    given: &QueueRef,
) -> Result<(Queue, QueueFacts), OperationError> {
    match queues.open(given).await {
        Err(error) if error.fault() == Fault::Missing => {
            Err(no_such_queue(queues, given.name()).await)
        }
        opened => Ok(opened?),
    }
}

pub async fn no_such_queue(queues: &Queues, given: &QueueName) -> OperationError {
    let all = queues.list("").await.unwrap_or_default();
    let likeness = |name: &QueueName| {
        strsim::jaro_winkler(&given.as_str().to_lowercase(), &name.as_str().to_lowercase())
    };
    let nearest = (all.iter().map(QueueRef::name))
        .filter(|name| *name != given && likeness(name) > LEAST_LIKENESS)
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        Some(nearest) => {
            OperationError::MisspeltQueue { given: given.clone(), nearest: nearest.clone() }
        }
        None => OperationError::NoSuchQueue(given.clone()),
    }
}

/// The queue whose letters the bucket has under this name. Its ledger says, or else its letters do.
pub async fn archived_arn(store: &Store, name: &QueueName) -> Result<Option<QueueArn>, StoreError> {
    match store.counts(name).await.map(|read| read.stored.into_body()) {
        Ok(Some(counts)) => return Ok(Some(counts.queue_arn)),
        Err(error) if !error.is_damage() => return Err(error),
        _ => {}
    }
    let segments = store.segments(name, Days::default()).await?;
    let newest = store.read_segments(name, segments.into_iter().rev()).next().await?;
    Ok(newest.and_then(|(_, record)| record.queue_arn.parse().ok()))
}

/// Fails if the bucket has another account's or Region's queue under this name.
pub fn check_same_queue(archived: &QueueArn, given: &QueueArn) -> Result<(), OperationError> {
    if archived == given {
        return Ok(());
    }
    Err(OperationError::WrongBucket { serves: archived.clone(), given: given.clone() })
}

/// The id of the incident whose ticket has this key, such as `OPS-1` or `#12`, or this address.
pub fn id_of_ticket(given: &str, ledgers: &[Ledger]) -> Result<Option<String>, OperationError> {
    let given = given.trim().trim_end_matches('/');
    let mut incidents = BTreeSet::new();
    for Ledger { counts, tickets, .. } in ledgers {
        for id in counts.incidents.keys() {
            let names = tickets.ticket(*id).into_iter().flat_map(|it| [&it.key, &it.url]);
            if names.into_iter().any(|name| name.eq_ignore_ascii_case(given)) {
                incidents.insert(counts.surviving(*id).to_string());
            }
        }
    }
    if incidents.len() > 1 {
        let (given, incidents) = (given.to_owned(), incidents.into_iter().collect());
        return Err(OperationError::AmbiguousTicket { given, incidents });
    }
    Ok(incidents.pop_first())
}

/// What is being searched, for an error to name.
pub fn place_of(only: Option<&QueueRef>) -> String {
    only.map_or("this bucket".to_owned(), |queue| format!("`{}`", queue.name()))
}

/// `text`, after the profile and Region that it is about if several are read.
pub fn placed(place: Option<&str>, text: impl Display) -> String {
    place.map_or_else(|| text.to_string(), |place| format!("{place}: {text}"))
}
