use std::time::Duration;

use dlo_model::ledger::Holder;
use dlo_runtime::{OutOfTime, aws::AwsError};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Aws(#[from] AwsError),
    #[error(transparent)]
    OutOfTime(#[from] OutOfTime),
    #[error("{holder} has held `{key}` for {} s", held_for.as_secs())]
    Busy { key: String, holder: Holder, held_for: Duration },
    #[error("another run has taken `{key}` over")]
    Overtaken { key: String },
    #[error(
        "`{key}` is damaged ({why}) and was left as it is; restore its previous version in S3, or run `dlo rebuild` if it belongs to the counts or the index"
    )]
    Damaged { key: String, why: String },
    #[error("an earlier write to the ledger failed, so nothing more was stored")]
    EarlierCommitFailed,
    #[error("`{key}` has format version {found} and this release reads up to {known}; upgrade it")]
    Newer { key: String, found: u32, known: u32 },
}

impl StoreError {
    pub fn is_another_run(&self) -> bool {
        matches!(self, Self::Busy { .. } | Self::Overtaken { .. })
    }

    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged { .. })
    }

    pub(crate) fn damaged(key: &str, why: impl Into<String>) -> Self {
        Self::Damaged { key: key.to_owned(), why: why.into() }
    }

    pub fn missing(key: &str) -> Self {
        Self::damaged(key, "it is missing")
    }
}
