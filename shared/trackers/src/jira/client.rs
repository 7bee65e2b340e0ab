//! Signing in to Jira, and calling it.

use dlo_model::text::letters_and_digits;
use dlo_outbound::{Credential, Http, Recovery, Reply, Secret, SendError};
use dlo_runtime::Deadline;
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde_json::Value;

use crate::{
    TrackerConfig,
    common::{carrying, repeat},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edition {
    Cloud,
    DataCenter,
}

pub struct Jira {
    pub config: TrackerConfig,
    pub site: String,
    pub edition: Edition,
    http: Http,
}

impl Jira {
    pub fn new(edition: Edition, config: TrackerConfig, secret: Secret) -> Self {
        let url = config.url.as_deref().unwrap_or_default();
        let site = url.split_once("/rest/api").map_or(url, |(site, _)| site).to_owned();
        Self { site, edition, config, http: Http::new("Jira", secret).checking(failed_sign_in) }
    }

    pub async fn call(
        &self,
        method: Method,
        path: &str,
        fields: Value,
        deadline: &Deadline,
    ) -> Result<Reply, SendError> {
        let version = match self.edition {
            Edition::Cloud => 3,
            Edition::DataCenter => 2,
        };
        let url = format!("{}/rest/api/{version}/{path}", self.site);
        let request = |client: &Client, secret: &Credential| {
            let request = sign_in(client.request(method.clone(), &url), secret)?
                .header("Accept", "application/json");
            Ok(carrying(request, &method, &fields))
        };
        self.http.send(deadline, repeat(&method), request).await
    }

    /// Its name, or its id.
    pub fn issue_type(&self) -> &str {
        self.config.issue_type.as_deref().unwrap_or("Task")
    }
}

/// Whether a setting means this issue type, transition or resolution. Jira translates their names,
/// so it may give the id.
pub fn is_named(item: &Value, setting: &str) -> bool {
    let is_setting = |name| letters_and_digits(name) == letters_and_digits(setting);
    item["id"] == setting || item["name"].as_str().is_some_and(is_setting)
}

/// A token with an e-mail address is Cloud's basic sign-in. One without is a bearer token.
fn sign_in(request: RequestBuilder, secret: &Credential) -> Result<RequestBuilder, SendError> {
    let token = secret.field("api_token").map_or_else(|| secret.value("token"), Ok)?;
    let joined = token.split_once(':').filter(|(email, _)| email.contains('@'));
    Ok(match secret.field("email").map(|email| (email, token)).or(joined) {
        Some((email, token)) => request.basic_auth(email.trim(), Some(token.trim())),
        None => request.bearer_auth(token),
    })
}

/// Jira serves a bad token as it would an anonymous caller: a search finds nothing, and a create
/// blames the project. Only this header tells.
fn failed_sign_in(reply: &Reply) -> Option<SendError> {
    let reasons = reply.header_list("x-seraph-loginreason")?;
    let reason = if reasons.contains(&"AUTHENTICATED_FAILED") {
        "Jira refused the secret: its token or its e-mail address is wrong, or the token has expired"
    } else if reasons.contains(&"AUTHENTICATION_DENIED") {
        "Jira refused the secret: its account must first sign in with a browser"
    } else {
        return None;
    };
    let error = SendError::new(reason, Recovery::RefreshSecret);
    Some(SendError { status: Some(StatusCode::UNAUTHORIZED), ..error })
}
