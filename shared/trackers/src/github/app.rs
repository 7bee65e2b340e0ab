//! Acting as a GitHub App: its private key buys a token that lasts an hour.

use dlo_model::{MINUTE, Moment};
use dlo_outbound::{Credential, Recovery, Repeat, SendError};
use dlo_runtime::Deadline;
use jiff::Timestamp;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::api::Api;

const TOKEN_KEPT_MINUTES: i32 = 50;

#[derive(Clone)]
pub struct Installation {
    app: Credential,
    repository: String,
    pub token: Credential,
    pub may_write_issues: bool,
    until: Timestamp,
}

#[derive(Default)]
pub struct App {
    installation: Mutex<Option<Installation>>,
}

impl App {
    /// Nothing, if the secret is a plain token.
    pub async fn installation(
        &self,
        api: &Api,
        repository: &str,
        deadline: &Deadline,
    ) -> Result<Option<Installation>, SendError> {
        let app = api.http.credential(deadline).await?;
        if app.field("private_key").is_none() {
            return Ok(None);
        }
        let mut kept = self.installation.lock().await;
        if let Some(installation) = kept.as_ref()
            && installation.app == app
            && installation.repository == repository
            && deadline.now() < installation.until
        {
            return Ok(Some(installation.clone()));
        }
        let id = if let Some(id) = app.field("installation_id") {
            id.to_owned()
        } else {
            let path = format!("repos/{repository}/installation");
            call_as_app(api, Method::GET, &path, deadline).await?["id"].to_string()
        };
        let path = format!("app/installations/{id}/access_tokens");
        let granted = call_as_app(api, Method::POST, &path, deadline).await?;
        *kept = Some(Installation {
            app,
            repository: repository.to_owned(),
            token: Credential::new(granted["token"].as_str().unwrap_or_default()),
            may_write_issues: granted["permissions"]["issues"] == "write",
            until: deadline.now().plus(MINUTE * TOKEN_KEPT_MINUTES),
        });
        Ok(kept.clone())
    }

    pub async fn forget_token(&self) {
        *self.installation.lock().await = None;
    }
}

async fn call_as_app(
    api: &Api,
    method: Method,
    path: &str,
    deadline: &Deadline,
) -> Result<Value, SendError> {
    let request =
        |client: &_, app: &_| Ok(api.request(client, &method, path, &signed(app, deadline.now())?));
    let reply = api.http.send(deadline, Repeat::Harmless, request).await.and_then(|it| it.json());
    // Whatever became of this call, the one that it was for has not been sent.
    reply.map_err(|error| match error.recovery {
        Recovery::CheckIfDone { after } => {
            SendError { recovery: Recovery::Retry { after }, ..error }
        }
        _ if error.has_status(&[404]) => SendError::new(
            "the GitHub App is not installed on the repository, or `installation_id` is wrong",
            Recovery::GiveUp,
        ),
        _ => SendError { status: None, ..error },
    })
}

fn signed(app: &Credential, now: Timestamp) -> Result<String, SendError> {
    let wrong = || {
        SendError::new(
            "the secret should have `app_id`, and `private_key` as the whole PEM file",
            Recovery::GiveUp,
        )
    };
    let issuer = app.field("app_id").or(app.field("client_id")).ok_or_else(wrong)?;
    // The console turns the file's line breaks into spaces or `\n`, and the parser minds only those.
    let pem = app.field("private_key").ok_or_else(wrong)?.replace("\\n", "\n");
    let key = EncodingKey::from_rsa_pem(pem.as_bytes()).map_err(|_| wrong())?;
    let claims = json!({"iss": issuer, "iat": now.as_second() - 60, "exp": now.as_second() + 480});
    jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key).map_err(|_| wrong())
}
