//! Calling GitLab's REST and GraphQL APIs.

use dlo_outbound::{Credential, Http, Repeat, Reply, Secret, SendError};
use dlo_runtime::Deadline;
use reqwest::{Client, Method};
use serde_json::{Value, json};

use crate::{
    TrackerConfig,
    common::{carrying, repeat},
};

pub struct GitLab {
    pub config: TrackerConfig,
    site: String,
    http: Http,
}

impl GitLab {
    pub fn new(config: TrackerConfig, secret: Secret) -> Self {
        let site = config.url.as_deref().unwrap_or("https://gitlab.com");
        let site = site.trim_end_matches("/api/v4").to_owned();
        Self { config, site, http: Http::new("GitLab", secret) }
    }

    /// `path` is within the project's issues.
    pub async fn call(
        &self,
        method: Method,
        project: &str,
        path: &str,
        fields: Value,
        deadline: &Deadline,
    ) -> Result<Reply, SendError> {
        let in_issues = |project: &str| format!("{}/issues{path}", project_path(project));
        match self.rest(&method, &in_issues(project), &fields, deadline).await {
            // A renamed project can still be read by its old path, but written only by its number.
            Err(error) if error.has_status(&[405]) => {
                let described = self.get(&project_path(project), deadline).await;
                let Ok(id) = described.and_then(|it| Ok(it.json::<Value>()?["id"].to_string()))
                else {
                    return Err(error);
                };
                self.rest(&method, &in_issues(&id), &fields, deadline).await
            }
            reply => reply,
        }
    }

    pub async fn get(&self, path: &str, deadline: &Deadline) -> Result<Reply, SendError> {
        self.rest(&Method::GET, path, &json!({}), deadline).await
    }

    pub async fn graphql(&self, query: &Value, deadline: &Deadline) -> Result<Reply, SendError> {
        let request = |client: &Client, secret: &Credential| {
            let request = client.post(format!("{}/api/graphql", self.site));
            Ok(request.header("PRIVATE-TOKEN", secret.value("token")?).json(query))
        };
        self.http.send(deadline, Repeat::Harmless, request).await
    }

    async fn rest(
        &self,
        method: &Method,
        path: &str,
        fields: &Value,
        deadline: &Deadline,
    ) -> Result<Reply, SendError> {
        let request = |client: &Client, secret: &Credential| {
            let request = client.request(method.clone(), format!("{}/api/v4/{path}", self.site));
            Ok(carrying(request.header("PRIVATE-TOKEN", secret.value("token")?), method, fields))
        };
        self.http.send(deadline, repeat(method), request).await
    }
}

/// For a project's path or its number.
pub fn project_path(project: &str) -> String {
    format!("projects/{}", project.replace('/', "%2F"))
}
