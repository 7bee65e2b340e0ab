//! Calling GitHub about one repository, with a token or as an App.

use dlo_outbound::{Credential, Recovery, Reply, Secret, SendError};
use dlo_runtime::Deadline;
use reqwest::Method;
use serde_json::Value;

use super::{api::Api, app::App};
use crate::{
    TrackerConfig,
    common::{carrying, repeat},
};

pub struct GitHub {
    pub config: TrackerConfig,
    pub api: Api,
    pub app: App,
}

impl GitHub {
    pub fn new(config: TrackerConfig, secret: Secret) -> Self {
        let api = Api::new(config.url.as_deref(), secret);
        Self { config, api, app: App::default() }
    }

    /// `path` is within the repository's issues.
    pub async fn call(
        &self,
        method: Method,
        repository: &str,
        path: &str,
        fields: Value,
        deadline: &Deadline,
    ) -> Result<Reply, SendError> {
        let path = format!("repos/{repository}/issues{path}");
        self.send(method, repository, &path, fields, deadline).await
    }

    /// An App has a token for each `repository`.
    pub async fn send(
        &self,
        method: Method,
        repository: &str,
        path: &str,
        fields: Value,
        deadline: &Deadline,
    ) -> Result<Reply, SendError> {
        let installation = self.app.installation(&self.api, repository, deadline).await?;
        let request = |client: &_, secret: &Credential| {
            let token = installation.as_ref().map_or(secret, |it| &it.token).value("token")?;
            let request = self.api.request(client, &method, path, token);
            Ok(carrying(request, &method, &fields))
        };
        let reply = self.api.http.send(deadline, repeat(&method), request).await;
        if reply.as_ref().is_err_and(|error| error.recovery == Recovery::RefreshSecret) {
            self.app.forget_token().await;
        }
        reply
    }
}
