//! CloudWatch alarms, read leniently.
//!
//! They come in three shapes that keep gaining fields, and the types in `aws_lambda_events` reject
//! composite, metric-math and anomaly alarms. So only a name and a state are required.

use jiff::Timestamp;
use serde_json::Value;

use crate::{QueueArn, QueueName};

const DEPTH_METRIC: &str = "ApproximateNumberOfMessagesVisible";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Alarm,
    Ok,
    InsufficientData,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Metric {
    pub namespace: String,
    pub name: String,
    pub dimensions: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Alarm {
    pub name: String,
    pub state: State,
    pub previous: Option<State>,
    pub reason: Option<String>,
    pub description: Option<String>,
    pub changed_at: Option<Timestamp>,
    pub partition: String,
    pub region: Option<String>,
    pub account: Option<String>,
    pub metrics: Vec<Metric>,
}

impl Alarm {
    /// Reads an SNS message's JSON, an EventBridge event or a direct Lambda action.
    pub fn read(json: &Value) -> Option<Self> {
        let data = json.get("alarmData").or(json.get("detail")).unwrap_or(json);
        let text = |from: &Value, pointers: &[&str]| {
            let found = pointers.iter().find_map(|pointer| from.pointer(pointer)?.as_str());
            found.map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
        };
        let state = |pointers| match text(data, pointers)?.as_str() {
            "ALARM" => Some(State::Alarm),
            "OK" => Some(State::Ok),
            "INSUFFICIENT_DATA" => Some(State::InsufficientData),
            _ => None,
        };
        // An EventBridge event about a changed configuration carries a state too.
        if data.get("operation").is_some() {
            return None;
        }

        let arn = text(json, &["/AlarmArn", "/alarmArn", "/resources/0"]).unwrap_or_default();
        let arn_part = |index| arn.split(':').nth(index).map(|part: &str| part.trim().to_owned());
        // SNS gives the Region's display name, which no link can use.
        let region =
            arn_part(3).or(text(json, &["/region", "/Region"])).filter(|it| !it.contains(' '));
        Some(Self {
            name: text(data, &["/AlarmName", "/alarmName"])?,
            state: state(&["/NewStateValue", "/state/value"])?,
            previous: state(&["/OldStateValue", "/previousState/value"]),
            reason: text(data, &["/NewStateReason", "/state/reason"]),
            description: text(data, &["/AlarmDescription", "/configuration/description"]),
            changed_at: text(data, &["/StateChangeTime", "/state/timestamp"])
                .and_then(|time| time.parse().ok()),
            partition: arn_part(1).unwrap_or_else(|| partition_of(region.as_deref()).to_owned()),
            region,
            account: arn_part(4).or(text(json, &["/AWSAccountId", "/account", "/accountId"])),
            metrics: metrics(data),
        })
    }

    /// An older alarm does not give its Region, and can only publish to a topic in the same one.
    pub(super) fn locate_beside(&mut self, topic_arn: &str) {
        if let (None, ["arn", partition, _, region, ..]) =
            (&self.region, &topic_arn.split(':').collect::<Vec<_>>()[..])
        {
            self.partition = (*partition).to_owned();
            self.region = Some((*region).to_owned());
        }
    }

    /// False for a queue of the same name in another account or Region.
    pub fn could_watch(&self, queue: &QueueArn) -> bool {
        self.account.as_ref().is_none_or(|account| account == queue.account())
            && self.region.as_ref().is_none_or(|region| region == queue.region())
    }

    /// The queues whose depth this alarm watches.
    pub fn depth_of(&self) -> impl Iterator<Item = QueueName> {
        (self.metrics.iter())
            .filter(|metric| metric.namespace == "AWS/SQS" && metric.name == DEPTH_METRIC)
            .flat_map(|metric| &metric.dimensions)
            .filter(|(name, _)| name == "QueueName")
            .filter_map(|(_, queue)| queue.parse().ok())
    }
}

fn partition_of(region: Option<&str>) -> &'static str {
    match region {
        Some(region) if region.starts_with("cn-") => "aws-cn",
        Some(region) if region.starts_with("us-gov-") => "aws-us-gov",
        _ => "aws",
    }
}

fn metrics(data: &Value) -> Vec<Metric> {
    let queries = ["/Trigger/Metrics", "/configuration/metrics"].into_iter();
    let queried = (queries.filter_map(|pointer| data.pointer(pointer)?.as_array()).flatten())
        .filter_map(|it| it.pointer("/MetricStat/Metric").or(it.pointer("/metricStat/metric")));
    data.get("Trigger").into_iter().chain(queried).filter_map(metric).collect()
}

fn metric(json: &Value) -> Option<Metric> {
    let either = |from: &Value, keys: [&str; 2]| {
        keys.iter().find_map(|key| from.get(key)?.as_str()).map(str::to_owned)
    };
    let dimensions = match json.get("Dimensions").or(json.get("dimensions")) {
        Some(Value::Array(list)) => (list.iter())
            .filter_map(|it| either(it, ["name", "Name"]).zip(either(it, ["value", "Value"])))
            .collect(),
        Some(Value::Object(map)) => (map.iter())
            .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())))
            .collect(),
        _ => Vec::new(),
    };
    Some(Metric {
        namespace: either(json, ["Namespace", "namespace"])?,
        name: either(json, ["MetricName", "name"])?,
        dimensions,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ARN: &str = "arn:aws-cn:cloudwatch:cn-north-1:111122223333:alarm:depth";
    const TIME: &str = "2026-03-01T09:30:00.490+0000";

    #[test]
    fn the_three_shapes_give_the_same_alarm() {
        let by_sns = json!({
            "AlarmName": "depth", "AlarmArn": ARN, "AlarmDescription": null, "Region": "China (Beijing)",
            "NewStateValue": "ALARM", "OldStateValue": "OK", "StateChangeTime": TIME,
            "Trigger": {"Namespace": "AWS/SQS", "MetricName": DEPTH_METRIC,
                        "Dimensions": [{"name": "QueueName", "value": "orders-dlq"}]},
        });
        let data = json!({
            "alarmName": "depth", "previousState": {"value": "OK"},
            "state": {"value": "ALARM", "timestamp": TIME},
            "configuration": {"metrics": [
                {"expression": "FILL(m1, 0)"},
                {"metricStat": {"period": 86400, "metric": {
                    "namespace": "AWS/SQS", "name": DEPTH_METRIC, "dimensions": {"QueueName": "orders-dlq"}}}},
            ]},
        });
        let alarm = Alarm::read(&by_sns).unwrap();
        assert_eq!(alarm.region.as_deref(), Some("cn-north-1"));
        assert_eq!(alarm.changed_at.unwrap().to_string(), "2026-03-01T09:30:00.49Z");
        assert_eq!(alarm.depth_of().collect::<Vec<_>>(), ["orders-dlq".parse().unwrap()]);
        assert_eq!(Alarm::read(&json!({"resources": [ARN], "detail": data})).unwrap(), alarm);
        assert_eq!(Alarm::read(&json!({"alarmArn": ARN, "alarmData": data})).unwrap(), alarm);
    }

    #[test]
    fn a_composite_needs_no_trigger() {
        let alarm =
            Alarm::read(&json!({"AlarmName": "all", "NewStateValue": "OK", "AlarmRule": "x"}));
        assert_eq!(alarm.map(|it| (it.state, it.metrics.len())), Some((State::Ok, 0)));
    }

    #[test]
    fn a_missing_state_is_not_taken_for_ok() {
        assert_eq!(Alarm::read(&json!({"alarmData": {"alarmName": "depth", "state": {}}})), None);
    }
}
