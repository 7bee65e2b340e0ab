//! The way in.

use std::{collections::BTreeMap, sync::Arc};

use aws_config::SdkConfig;
use dlo_model::QueueArn;
use dlo_runtime::aws::AwsError;

use crate::{
    api::Api,
    request::{Budget, LambdaConsumer, Search},
    result::{LogContents, Lookup, Searched},
    sdk::Sdk,
};

#[derive(Clone)]
pub struct Logs {
    api: Arc<dyn Api>,
}

impl Logs {
    pub fn connect(config: &SdkConfig) -> Self {
        Self::over(Arc::new(Sdk::new(config)))
    }

    pub fn over(api: Arc<dyn Api>) -> Self {
        Self { api }
    }

    /// The Lambda function that reads this queue, if exactly one does. A disabled mapping counts
    /// only when none is enabled: people disable a consumer that is failing.
    pub async fn consumer(&self, source: &QueueArn) -> Result<Option<LambdaConsumer>, AwsError> {
        let mut mappings = self.api.mappings(source).await?;
        if mappings.iter().any(|mapping| mapping.is_enabled) {
            mappings.retain(|mapping| mapping.is_enabled);
        }
        let [mapping] = mappings.as_slice() else { return Ok(None) };
        let function = self.api.function(&mapping.function_arn).await?;
        let default_group = format!("/aws/lambda/{}", function.name);
        Ok(Some(LambdaConsumer {
            name: function.name,
            log_group: function.log_group.unwrap_or(default_group),
            deployed_at: function.modified_at,
            timeout: function.timeout,
            batching_window: mapping.batching_window,
            batch_size: mapping.batch_size,
            reports_item_failures: mapping.reports_item_failures,
        }))
    }

    pub async fn search(&self, search: Search<'_>, _budget: &mut Budget) -> Searched {
        Searched {
            lookups: vec![Lookup::Unfinished; search.letters.len()],
            error_types: BTreeMap::new(),
            log_contents: LogContents::NotKnown,
            trouble: None,
        }
    }
}
