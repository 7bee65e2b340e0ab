//! Whether `dlo` may write a ledger in today's format. An older function would refuse that ledger,
//! and stop archiving.

use dlo_model::{
    QueueName,
    ledger::{
        Counts, FormatMarker, LedgerDocument,
        keys::{Folder, Scope},
    },
};
use dlo_runtime::aws::AwsError;
use dlo_store::{Store, StoreError, StoredCounts};

use crate::OperationError;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum LedgerFormat {
    Current,
    Older,
    /// There is no ledger, or none that can be read.
    None,
}

pub async fn check_may_write(
    store: &Store,
    lambda: Option<&aws_sdk_lambda::Client>,
    queue: &QueueName,
) -> Result<(), OperationError> {
    let format = match store.counts(queue).await {
        Ok(StoredCounts { v1_details: Some(_), .. }) => LedgerFormat::Older,
        Ok(StoredCounts { stored, .. }) if stored.body().is_some() => LedgerFormat::Current,
        Err(error) if !error.is_damage() => return Err(error.into()),
        _ => LedgerFormat::None,
    };
    if format == LedgerFormat::Current {
        return Ok(());
    }
    let marker = store.read::<FormatMarker>(Scope::Stack).await?;
    if marker.body().is_some_and(|marker| marker.counts_version >= Counts::VERSION) {
        return Ok(());
    }
    let user = match lambda {
        Some(lambda) => {
            older_function_using(lambda, store.bucket()).await.map_err(|it| it.to_string())
        }
        None => Err("Lambda was not asked".to_owned()),
    };
    match user {
        Ok(Some(function)) => Err(OperationError::DeployFirst { function }),
        Err(why) if format == LedgerFormat::Older || has_older_ledger(store).await? => {
            Err(OperationError::CannotTell { queue: queue.clone(), why })
        }
        // With no older ledger, nothing suggests an older function.
        Ok(None) | Err(_) => Ok(()),
    }
}

/// Version 1's pages show it even where the counts are damaged.
async fn has_older_ledger(store: &Store) -> Result<bool, StoreError> {
    for queue in store.queues().await? {
        if store.ledger_objects(&queue).await?.iter().any(|object| object.folder == Folder::Seen) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The name of a function of this Region whose archive is `bucket`, unless the template says that
/// it reads today's ledgers.
async fn older_function_using(
    lambda: &aws_sdk_lambda::Client,
    bucket: &str,
) -> Result<Option<String>, AwsError> {
    const ACTION: &str = "lambda:ListFunctions";
    let mut functions = lambda.list_functions().into_paginator().items().send();
    let mut unreadable = None;
    while let Some(function) = functions.try_next().await.map_err(AwsError::of(ACTION))? {
        let name = function.function_name.unwrap_or_default();
        let Some(environment) = function.environment else { continue };
        let variable = |name: &str| environment.variables()?.get(name).map(String::as_str);
        let version = variable("LEDGER_VERSION").and_then(|version| version.parse().ok());
        if variable("DLO_BUCKET") == Some(bucket) && version < Some(Counts::VERSION) {
            return Ok(Some(name));
        }
        // Lambda leaves out the variables that it may not decrypt for us.
        unreadable = unreadable.or(environment.error.map(|_| name));
    }
    match unreadable {
        Some(name) => {
            Err(AwsError::new(ACTION, "Unreadable", &format!("the variables of `{name}`")))
        }
        None => Ok(None),
    }
}
