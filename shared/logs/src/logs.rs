//! Finding a queue's consumer, and searching its log.

use std::sync::Arc;

use aws_config::SdkConfig;
use dlo_model::QueueArn;
use dlo_runtime::aws::AwsError;

use crate::{
    api::Api,
    caller::{Caller, Pacer},
    request::{Budget, LambdaConsumer, Search},
    result::Searched,
    sdk::Sdk,
    search,
};

#[derive(Clone)]
pub struct Logs {
    api: Arc<dyn Api>,
    pacer: Arc<Pacer>,
}

impl Logs {
    pub fn connect(config: &SdkConfig) -> Self {
        Self::over(Arc::new(Sdk::new(config)))
    }

    pub fn over(api: Arc<dyn Api>) -> Self {
        Self { api, pacer: Arc::default() }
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

    /// Returns what it has found when the budget ends or Logs refuses.
    pub async fn search(&self, search: Search<'_>, budget: &mut Budget) -> Searched {
        let caller = Caller::new(self.api.as_ref(), &self.pacer, budget);
        let searched = search::run(search, &caller).await;
        budget.calls = caller.calls_left();
        searched
    }
}
