//! Acting as a GitHub App: its private key buys a token that lasts an hour.

use dlo_model::{MINUTE, Moment};
use dlo_outbound::{Credential, Recovery, Repeat, SendError};
use dlo_runtime::Run;
use jiff::Timestamp;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::Method;
use serde_json::{Value, json};

use super::GitHub;

const TOKEN_KEPT_MINUTES: i32 = 50;

#[derive(Clone)]
pub struct Installation {
    app: Credential,
    repository: String,
    pub token: Credential,
    until: Timestamp,
}

impl GitHub {
    /// Nothing, if the secret is a plain token.
    pub(super) async fn installation(
        &self,
        repository: &str,
        run: &Run,
    ) -> Result<Option<Installation>, SendError> {
        let app = self.http.credential(run).await?;
        if app.field("private_key").is_none() {
            return Ok(None);
        }
        let mut kept = self.installation.lock().await;
        if kept
            .as_ref()
            .is_some_and(|it| it.app == app && it.repository == repository && run.now() < it.until)
        {
            return Ok(kept.clone());
        }
        let id = match app.field("installation_id") {
            Some(id) => id.to_owned(),
            None => self
                .as_app(Method::GET, &format!("repos/{repository}/installation"), run)
                .await?["id"]
                .to_string(),
        };
        let granted = self
            .as_app(Method::POST, &format!("app/installations/{id}/access_tokens"), run)
            .await?;
        let token = Credential::new(granted["token"].as_str().unwrap_or_default());
        let until = run.now().plus(MINUTE * TOKEN_KEPT_MINUTES);
        *kept = Some(Installation { app, repository: repository.to_owned(), token, until });
        Ok(kept.clone())
    }

    async fn as_app(&self, method: Method, path: &str, run: &Run) -> Result<Value, SendError> {
        let request =
            |client: &_, app: &_| Ok(self.request(client, &method, path, &signed(app, run.now())?));
        let reply = self.http.send(run, Repeat::Harmless, request).await.and_then(|it| it.json());
        // Whatever became of this call, the one that it was for has not been sent.
        reply.map_err(|error| match error.recovery {
            Recovery::CheckIfDone { after } => {
                SendError { recovery: Recovery::Retry { after }, ..error }
            }
            _ => SendError { status: None, ..error },
        })
    }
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
