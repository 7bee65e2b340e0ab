//! Links into the AWS console, in every partition.

use jiff::Timestamp;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{QueueArn, Safe};

const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// What could end a link early in Markdown, Slack's markup or Jira's.
const MARKUP: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'(')
    .add(b')')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// A web address that any markup can hold as it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link(String);

impl Link {
    /// For an address that a tracker or the stack's owner gave.
    pub fn parse(url: &str) -> Option<Self> {
        let is_web = url.starts_with("https://") || url.starts_with("http://");
        is_web.then(|| Self(utf8_percent_encode(url, MARKUP).to_string()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub fn queue(queue: &QueueArn) -> Link {
    let domain = if queue.partition() == "aws-cn" { "amazonaws.com.cn" } else { "amazonaws.com" };
    let url =
        format!("https://sqs.{}.{domain}/{}/{}", queue.region(), queue.account(), queue.name());
    beside(queue, "sqs/v3/home", &format!("#/queues/{}", encode(&url)))
}

pub fn archive(queue: &QueueArn, bucket: &str, prefix: &str) -> Link {
    beside(queue, &format!("s3/buckets/{}", encode(bucket)), &format!("&prefix={}", encode(prefix)))
}

pub fn trace(queue: &QueueArn, x_ray_id: &str) -> Link {
    beside(queue, "cloudwatch/home", &format!("#xray:traces/{}", encode(x_ray_id)))
}

/// The events of a log group, from `since` on.
pub fn log(queue: &QueueArn, group: &str, since: Timestamp) -> Link {
    log_events(queue, group, &format!("?start={}", since.as_millisecond()))
}

/// Those that hold any of `ids`.
pub fn log_search(queue: &QueueArn, group: &str, ids: &[Safe], since: Timestamp) -> Link {
    let terms: Vec<_> = ids.iter().map(|id| format!("?{}", log_term(id.as_str()))).collect();
    let query =
        format!("?filterPattern={}&start={}", encode(&terms.join(" ")), since.as_millisecond());
    log_events(queue, group, &query)
}

fn log_events(queue: &QueueArn, group: &str, query: &str) -> Link {
    // The console encodes its own fragment once more, with `$` for `%`.
    let nested = |text: &str| encode(text).replace('%', "$");
    let fragment = format!(
        "#logsV2:log-groups/log-group/{}/log-events{}",
        nested(&encode(group)),
        nested(query)
    );
    beside(queue, "cloudwatch/home", &fragment)
}

/// A filter pattern that matches `id` as text, whatever is in it.
fn log_term(id: &str) -> String {
    format!("\"{}\"", id.replace('\\', "\\\\").replace('"', "\\\""))
}

pub fn alarm(partition: &str, region: &str, name: &str) -> Link {
    console(partition, region, "cloudwatch/home", &format!("#alarmsV2:alarm/{}", encode(name)))
}

fn beside(queue: &QueueArn, page: &str, rest: &str) -> Link {
    console(queue.partition(), queue.region(), page, rest)
}

fn console(partition: &str, region: &str, page: &str, rest: &str) -> Link {
    let host = match partition {
        "aws-cn" => "console.amazonaws.cn",
        "aws-us-gov" => "console.amazonaws-us-gov.com",
        _ => "console.aws.amazon.com",
    };
    Link(format!("https://{host}/{page}?region={}{rest}", encode(region)))
}

fn encode(component: &str) -> String {
    utf8_percent_encode(component, COMPONENT).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_partition_has_its_own_console() {
        let link = |arn: &str| queue(&arn.parse().unwrap()).0;
        assert_eq!(
            link("arn:aws-cn:sqs:cn-north-1:111122223333:q"),
            "https://console.amazonaws.cn/sqs/v3/home?region=cn-north-1#/queues/\
             https%3A%2F%2Fsqs.cn-north-1.amazonaws.com.cn%2F111122223333%2Fq"
        );
        assert!(
            link("arn:aws-us-gov:sqs:us-gov-west-1:111122223333:q").starts_with(
                "https://console.amazonaws-us-gov.com/sqs/v3/home?region=us-gov-west-1#"
            )
        );
    }

    #[test]
    fn a_given_link_cannot_break_out_of_its_markup() {
        assert_eq!(
            Link::parse("https://x.test/a) |b>").unwrap().0,
            "https://x.test/a%29%20%7Cb%3E"
        );
        assert_eq!(Link::parse("javascript:alert(1)"), None);
    }
}
