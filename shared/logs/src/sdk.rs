//! The calls, made with the AWS SDK.

use std::sync::OnceLock;

use async_trait::async_trait;
use aws_config::{SdkConfig, retry::RetryConfig};
use aws_sdk_cloudwatchlogs::types::FilteredLogEvent;
use aws_sdk_lambda::types::{EventSourceMappingConfiguration, FunctionResponseType};
use dlo_model::QueueArn;
use dlo_runtime::aws::AwsError;
use jiff::{SignedDuration, Timestamp};

use crate::api::{Api, Event, Filter, Function, Mapping, Order, Page};

const DEFAULT_BATCH_SIZE: u32 = 10;
const DEFAULT_TIMEOUT_SECONDS: i32 = 3;

/// Most sweeps search no log, so each client is built when it is first needed.
pub struct Sdk {
    config: SdkConfig,
    logs: OnceLock<aws_sdk_cloudwatchlogs::Client>,
    lambda: OnceLock<aws_sdk_lambda::Client>,
}

impl Sdk {
    pub fn new(config: &SdkConfig) -> Self {
        Self { config: config.clone(), logs: OnceLock::new(), lambda: OnceLock::new() }
    }

    /// The search does its own retrying, so that its budget counts every call.
    fn logs(&self) -> &aws_sdk_cloudwatchlogs::Client {
        self.logs.get_or_init(|| {
            let config = self.config.to_builder().retry_config(RetryConfig::disabled()).build();
            aws_sdk_cloudwatchlogs::Client::new(&config)
        })
    }

    fn lambda(&self) -> &aws_sdk_lambda::Client {
        self.lambda.get_or_init(|| aws_sdk_lambda::Client::new(&self.config))
    }
}

#[async_trait]
impl Api for Sdk {
    async fn filter(&self, filter: Filter<'_>) -> Result<Page, AwsError> {
        let reply = self
            .logs()
            .filter_log_events()
            .log_group_name(filter.group)
            .start_time(filter.span.from.as_millisecond())
            .end_time(filter.span.to.as_millisecond())
            .set_log_stream_names((!filter.streams.is_empty()).then(|| filter.streams.to_vec()))
            .start_from_head(filter.order == Order::OldestFirst)
            .set_filter_pattern(filter.pattern.map(str::to_owned))
            .set_next_token(filter.token.map(str::to_owned))
            .send()
            .await
            .map_err(AwsError::of("logs:FilterLogEvents"))?;
        let events = reply.events.unwrap_or_default().into_iter().filter_map(event);
        Ok(Page { events: events.collect(), next: reply.next_token })
    }

    async fn mappings(&self, source: &QueueArn) -> Result<Vec<Mapping>, AwsError> {
        let call = self.lambda().list_event_source_mappings().event_source_arn(source.to_string());
        let listed = call.into_paginator().items().send().try_collect().await;
        let listed = listed.map_err(AwsError::of("lambda:ListEventSourceMappings"))?;
        Ok(listed.iter().filter_map(mapping).collect())
    }

    async fn function(&self, arn: &str) -> Result<Function, AwsError> {
        let reply = self.lambda().get_function_configuration().function_name(arn).send().await;
        let reply = reply.map_err(AwsError::of("lambda:GetFunctionConfiguration"))?;
        let timeout = reply.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        Ok(Function {
            name: reply.function_name.unwrap_or_else(|| arn.to_owned()),
            log_group: reply.logging_config.and_then(|logging| logging.log_group),
            modified_at: reply.last_modified.and_then(|text| text.parse().ok()),
            timeout: SignedDuration::from_secs(timeout.into()),
        })
    }
}

fn event(found: FilteredLogEvent) -> Option<Event> {
    let at = Timestamp::from_millisecond(found.timestamp?).ok()?;
    Some(Event { stream: found.log_stream_name?, at, text: found.message? })
}

fn mapping(listed: &EventSourceMappingConfiguration) -> Option<Mapping> {
    let window = listed.maximum_batching_window_in_seconds().unwrap_or_default();
    let batch_size = listed.batch_size().and_then(|size| u32::try_from(size).ok());
    Some(Mapping {
        function_arn: listed.function_arn()?.to_owned(),
        is_enabled: !matches!(listed.state(), Some("Disabled" | "Disabling" | "Deleting")),
        batching_window: SignedDuration::from_secs(window.into()),
        batch_size: batch_size.unwrap_or(DEFAULT_BATCH_SIZE),
        reports_item_failures: listed
            .function_response_types()
            .contains(&FunctionResponseType::ReportBatchItemFailures),
    })
}
