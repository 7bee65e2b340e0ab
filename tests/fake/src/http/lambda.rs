//! Lambda's `ListEventSourceMappings` and `GetFunctionConfiguration`.

use dlo_logs::{Function, Mapping};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::reply::{Reply, reply};
use crate::CloudWatchLogs;

pub const PREFIX: &str = "/2015-03-31/";

/// `path` is what follows the prefix.
pub fn answer(logs: &mut CloudWatchLogs, path: &str, query: &str) -> Reply {
    if path.trim_end_matches('/') == "event-source-mappings" {
        let source = query.split('&').find_map(|pair| pair.strip_prefix("EventSourceArn="));
        let source = percent_decode_str(source.unwrap_or_default()).decode_utf8_lossy();
        let mappings: Vec<_> = logs.mappings(&source).iter().map(mapping).collect();
        return reply(200, json!({"EventSourceMappings": mappings}).to_string());
    }
    let name = path.strip_prefix("functions/").and_then(|rest| rest.strip_suffix("/configuration"));
    match logs.function(&percent_decode_str(name.unwrap_or_default()).decode_utf8_lossy()) {
        Ok(found) => reply(200, function(&found).to_string()),
        Err(error) => {
            reply(404, json!({"__type": error.code, "message": error.message}).to_string())
        }
    }
}

fn mapping(mapping: &Mapping) -> Value {
    let responses = mapping.reports_item_failures.then_some("ReportBatchItemFailures");
    json!({
        "FunctionArn": mapping.function_arn,
        "State": if mapping.is_enabled { "Enabled" } else { "Disabled" },
        "BatchSize": mapping.batch_size,
        "MaximumBatchingWindowInSeconds": mapping.batching_window.as_secs(),
        "FunctionResponseTypes": responses.as_slice(),
    })
}

fn function(function: &Function) -> Value {
    json!({
        "FunctionName": function.name,
        "Timeout": function.timeout.as_secs(),
        "LastModified": function.modified_at.map(|at| format!("{at:.3}").replace('Z', "+0000")),
        "LoggingConfig": {"LogGroup": function.log_group},
    })
}
