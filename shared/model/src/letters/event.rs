//! Why a function was invoked.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{QueueName, alarm::Alarm};

/// How many SNS envelopes are opened around one message.
const MAX_WRAPPINGS: u8 = 3;

/// "Look at this queue's ledger." It carries no facts, so a repeat is harmless.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Nudge {
    pub nudge: QueueName,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// `{}`: do what is due for every watched queue.
    Everything,
    Schedule,
    Nudge(QueueName),
    Alarm(Box<Alarm>),
    /// Anything else that was published to the topic.
    Text {
        subject: Option<String>,
        body: String,
    },
}

impl Event {
    /// The events in a payload that is not a batch from SQS, or nothing if it is none of ours.
    pub fn all_in(payload: &Value) -> Option<Vec<Self>> {
        let known = |json: &Value| Self::known(json.get("Sns").unwrap_or(json), MAX_WRAPPINGS);
        match payload {
            Value::Null => Some(vec![Self::Everything]),
            Value::Object(fields) if fields.is_empty() => Some(vec![Self::Everything]),
            _ => match payload["Records"].as_array() {
                Some(records) => records.iter().map(known).collect(),
                None => Some(vec![known(payload)?]),
            },
        }
    }

    /// The event in the body of an SQS message.
    pub fn of_body(body: &str) -> Self {
        Self::of_text(body, None, MAX_WRAPPINGS)
    }

    fn of_text(body: &str, subject: Option<&str>, wrappings: u8) -> Self {
        let known = serde_json::from_str(body).ok().and_then(|json| Self::known(&json, wrappings));
        known.unwrap_or_else(|| Self::Text { subject: subject.map(Into::into), body: body.into() })
    }

    fn known(json: &Value, wrappings: u8) -> Option<Self> {
        if let Some((message, topic)) = json["Message"].as_str().zip(json["TopicArn"].as_str()) {
            let subject = json["Subject"].as_str().filter(|it| !it.trim().is_empty());
            let mut event = Self::of_text(message, subject, wrappings.checked_sub(1)?);
            if let Self::Alarm(alarm) = &mut event {
                alarm.locate_beside(topic);
            }
            return Some(event);
        }
        if json["detail-type"] == "Scheduled Event" {
            return Some(Self::Schedule);
        }
        let nudge = Nudge::deserialize(json).ok().filter(|_| json.is_object());
        nudge
            .map(|it| Self::Nudge(it.nudge))
            .or_else(|| Some(Self::Alarm(Alarm::read(json)?.into())))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_alarm_is_found_raw_or_inside_sns() {
        let alarm = json!({"AlarmName": "depth", "NewStateValue": "ALARM"}).to_string();
        let sns = json!({"TopicArn": "t", "Message": alarm});
        let raw = Event::of_body(&alarm);
        assert!(matches!(raw, Event::Alarm(_)));
        assert_eq!(Event::of_body(&sns.to_string()), raw);
        assert_eq!(Event::all_in(&json!({"Records": [{"Sns": sns}]})).unwrap(), [raw]);
    }

    #[test]
    fn plain_text_on_the_topic_stays_text() {
        let sns = json!({"TopicArn": "t", "Subject": "Deploy", "Message": "v2 is out"});
        let text = Event::Text { subject: Some("Deploy".into()), body: "v2 is out".into() };
        assert_eq!(Event::of_body(&sns.to_string()), text);
    }
}
