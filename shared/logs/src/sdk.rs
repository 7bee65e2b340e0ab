//! The calls, made with the AWS SDK.

use std::sync::OnceLock;

use async_trait::async_trait;
use aws_config::{SdkConfig, retry::RetryConfig};
use aws_sdk_lambda::types::{EventSourceMappingConfiguration, FunctionResponseType};
use dlo_model::QueueArn;
use dlo_runtime::aws::AwsError;
use jiff::{SignedDuration, Timestamp};

use crate::api::{Api, Event, Filter, Function, Mapping, Page, StreamRead};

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
            .start_from_head(false)
            .set_filter_pattern(filter.pattern.map(str::to_owned))
            .set_next_token(filter.token.map(str::to_owned))
            .send()
            .await
            .map_err(AwsError::of("logs:FilterLogEvents"))?;
        let events = reply.events.unwrap_or_default().into_iter();
        let events = events.filter_map(|it| event(it.log_stream_name?, it.timestamp, it.message));
        Ok(Page { events: events.collect(), next: reply.next_token })
    }

    async fn read(&self, read: StreamRead<'_>) -> Result<Page, AwsError> {
        let reply = self
            .logs()
            .get_log_events()
            .log_group_name(read.group)
            .log_stream_name(read.stream)
            .start_time(read.span.from.as_millisecond())
            // Unlike a filter, this call leaves out the events at its end time.
            .end_time(read.span.to.as_millisecond() + 1)
            .start_from_head(true)
            .set_next_token(read.token.map(str::to_owned))
            .send()
            .await
            .map_err(AwsError::of("logs:GetLogEvents"))?;
        let events = reply.events.unwrap_or_default().into_iter();
        let events =
            events.filter_map(|it| event(read.stream.to_owned(), it.timestamp, it.message));
        Ok(Page { events: events.collect(), next: reply.next_forward_token })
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

fn event(stream: String, millisecond: Option<i64>, text: Option<String>) -> Option<Event> {
    Some(Event { stream, at: Timestamp::from_millisecond(millisecond?).ok()?, text: text? })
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
