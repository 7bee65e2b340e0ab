//! PagerDuty, through version 2 of its Events API.

use async_trait::async_trait;
use dlo_model::{
    document::{Block, Document, Line},
    human,
};
use dlo_outbound::{Checkup, Credential, Http, Recovery, Repeat, Reply, Secret, SendError};
use dlo_runtime::{Deadline, WebUrl};
use reqwest::{Client, StatusCode};
use serde_json::{Map, Value, json};

use super::{Page, Pager};

const EVENTS_URL: &str = "https://events.pagerduty.com/v2/enqueue";
const SUMMARY_MAX_CHARS: usize = 1_024;
const ROUTING_KEY_CHARS: usize = 32;

pub struct PagerDuty {
    url: String,
    http: Http,
}

impl PagerDuty {
    pub fn new(url: Option<WebUrl>, secret: Secret) -> Self {
        let url = url.map_or(EVENTS_URL.to_owned(), |WebUrl(url)| url.into());
        Self { url, http: Http::new("PagerDuty", secret).checking(throttle) }
    }

    /// An event that is sent twice has the same key both times, and so does no harm.
    async fn send(&self, event: Value, deadline: &Deadline) -> Result<(), SendError> {
        let request = |client: &Client, secret: &Credential| {
            let mut event = event.clone();
            event["routing_key"] = routing_key(secret)?.into();
            Ok(client.post(&self.url).json(&event))
        };
        self.http.send(deadline, Repeat::Harmless, request).await.map(drop)
    }
}

#[async_trait]
impl Pager for PagerDuty {
    fn name(&self) -> &'static str {
        "PagerDuty"
    }

    async fn trigger(&self, page: Page<'_>, deadline: &Deadline) -> Result<(), SendError> {
        let Page { key, severity, queue, document } = page;
        let links = document.links().into_iter();
        let links = links.map(|(text, link)| json!({"text": text.as_str(), "href": link.as_str()}));
        let event = json!({
            "event_action": "trigger",
            "dedup_key": key,
            "client": "Dead Letter Office",
            "links": links.collect::<Vec<_>>(),
            "payload": {
                "summary": human::clip(document.title.as_str(), SUMMARY_MAX_CHARS),
                "severity": severity,
                "source": queue,
                "component": queue.name(),
                "custom_details": details(document),
            },
        });
        self.send(event, deadline).await
    }

    async fn resolve(&self, key: &str, deadline: &Deadline) -> Result<(), SendError> {
        self.send(json!({"event_action": "resolve", "dedup_key": key}), deadline).await
    }

    /// The API takes only events, so there is nothing to ask it.
    async fn check(&self, checkup: &mut Checkup, deadline: &Deadline) -> Result<(), SendError> {
        let secret = self.http.credential(deadline).await?;
        let key = routing_key(&secret)?;
        if key.len() == ROUTING_KEY_CHARS && key.chars().all(|c| c.is_ascii_alphanumeric()) {
            checkup.confirm("the secret has the form of an integration key");
        } else {
            let problem = "the secret is not an integration key, which has 32 letters and digits";
            let fix = "store the key of an Events API v2 integration, and not a REST API key";
            checkup.add("secret_refused", problem, fix);
        }
        if self.url.contains(".pagerduty.com/") && !self.url.ends_with("/v2/enqueue") {
            let fix = format!("set PAGER_URL to the whole address, such as {EVENTS_URL}");
            checkup.add("wrong_setting", "the address is not that of the Events API", fix);
        }
        checkup.cannot_verify("that the key belongs to a service; run `dlo drill --page`");
        Ok(())
    }
}

fn routing_key(secret: &Credential) -> Result<&str, SendError> {
    secret.field("integration_key").map_or_else(|| secret.value("routing_key"), Ok)
}

/// It does not say how long to wait, and a page cannot wait the usual minute.
fn throttle(reply: &Reply) -> Option<SendError> {
    let error = || SendError::new("PagerDuty answered 429", Recovery::Retry { after: None });
    (reply.status == StatusCode::TOO_MANY_REQUESTS).then(error)
}

/// PagerDuty shows these as a table of plain text.
fn details(document: &Document) -> Map<String, Value> {
    let mut details = Map::new();
    for block in &document.blocks {
        match block {
            Block::Facts(facts) => details.extend(
                facts.iter().map(|(label, line)| ((*label).to_owned(), line.plain().into())),
            ),
            Block::List(lines) => {
                details.insert("Incidents".to_owned(), lines.iter().map(Line::plain).collect());
            }
            Block::Heading(_) | Block::Paragraph(_) | Block::Code(_) => {}
        }
    }
    details
}
