//! One HTTP client and one retry loop, bounded by the run's deadline.

use std::time::Duration;

use dlo_runtime::{Deadline, aws::root_cause};
use reqwest::{Client, Method, RequestBuilder, StatusCode, header::AUTHORIZATION, redirect};

use crate::{Credential, Recovery, Reply, Secret, SendError};

/// GitHub gives up on a request after ten seconds.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(12);
/// A request that starts with less time than this would only have its answer lost.
const REQUEST_LEAST_TIME: Duration = Duration::from_secs(1);
const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const MAX_REDIRECTS: usize = 3;
/// A page of 100 issues, each as long as GitHub allows, is about 7 MB.
const REPLY_MAX_BYTES: usize = 32 << 20;

/// Whether a request may be sent again when it is not known to have failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Harmless,
    Never,
}

/// Finds a failure that a reply's status does not show, or that it misnames.
type Check = fn(&Reply) -> Option<SendError>;

/// A service, and the secret that opens it.
pub struct Http {
    service: &'static str,
    reads: Result<Client, SendError>,
    writes: Result<Client, SendError>,
    secret: Secret,
    check: Check,
}

impl Http {
    pub fn new(service: &'static str, secret: Secret) -> Self {
        // Any other redirect turns a POST into a GET, whose 200 would pass for success.
        let keeps_method = |status| {
            [StatusCode::TEMPORARY_REDIRECT, StatusCode::PERMANENT_REDIRECT].contains(&status)
        };
        let (reads, writes) = (client(|_| true), client(keeps_method));
        Self { service, reads, writes, secret, check: |_| None }
    }

    #[must_use]
    pub fn checking(self, check: Check) -> Self {
        Self { check, ..self }
    }

    pub async fn credential(&self, deadline: &Deadline) -> Result<Credential, SendError> {
        self.secret.current(deadline).await
    }

    /// Sends what `build` makes, again while that is safe and there is time. Only 2xx is a reply.
    pub async fn send(
        &self,
        deadline: &Deadline,
        repeat: Repeat,
        build: impl Fn(&Client, &Credential) -> Result<RequestBuilder, SendError>,
    ) -> Result<Reply, SendError> {
        let client = self.reads.as_ref().map_err(SendError::clone)?;
        let mut credential = self.secret.current(deadline).await?;
        let mut attempt = 0;
        loop {
            attempt += 1;
            let error =
                match self.send_once(build(client, &credential)?, &credential, deadline).await {
                    Ok(reply) => return Ok(reply),
                    Err(error) if attempt == ATTEMPTS => return Err(error),
                    Err(error) => error,
                };
            let backoff = (FIRST_PAUSE * 3u32.pow(attempt - 1)).mul_f64(0.5 + fastrand::f64());
            let pause = match error.recovery {
                Recovery::Retry { after } => after.unwrap_or(backoff),
                Recovery::CheckIfDone { after } if repeat == Repeat::Harmless => {
                    after.unwrap_or(backoff)
                }
                Recovery::RefreshSecret => match self.secret.reload(deadline).await {
                    Ok(rotated) if rotated != credential => {
                        credential = rotated;
                        Duration::ZERO
                    }
                    _ => return Err(error),
                },
                Recovery::CheckIfDone { .. } | Recovery::GiveUp => return Err(error),
            };
            if pause + REQUEST_LEAST_TIME * 2 > deadline.remaining() {
                return Err(error);
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn send_once(
        &self,
        request: RequestBuilder,
        credential: &Credential,
        deadline: &Deadline,
    ) -> Result<Reply, SendError> {
        let service = self.service;
        if deadline.remaining() < REQUEST_LEAST_TIME {
            let reason = format!("there was no time left to call {service}");
            return Err(SendError::new(reason, Recovery::Retry { after: None }));
        }
        let no_answer = |error: reqwest::Error| {
            let recovery = match &error {
                error if error.is_builder() => Recovery::GiveUp,
                error if error.is_connect() => Recovery::Retry { after: None },
                _ => Recovery::CheckIfDone { after: None },
            };
            let cause = credential.scrub(&root_cause(&error.without_url()));
            SendError::new(format!("{service} did not answer: {cause}"), recovery)
        };

        let request = request.timeout(REQUEST_TIMEOUT.min(deadline.remaining()));
        let request = request.build().map_err(no_answer)?;
        let client = if request.method() == Method::GET { &self.reads } else { &self.writes };
        let client = client.as_ref().map_err(SendError::clone)?;
        // What is sent may be made from the secret: a JWT, or base64.
        let sent = request
            .headers()
            .get(AUTHORIZATION)
            .and_then(|it| it.to_str().ok()?.rsplit(' ').next());
        let sent = Credential::new(sent.unwrap_or_default());
        let mut response = client.execute(request).await.map_err(no_answer)?;
        let mut bytes = Vec::new();
        while bytes.len() < REPLY_MAX_BYTES
            && let Some(chunk) = response.chunk().await.map_err(no_answer)?
        {
            bytes.extend_from_slice(&chunk);
        }
        let reply = Reply {
            status: response.status(),
            body: String::from_utf8_lossy(&bytes).into_owned(),
            headers: response.headers().clone(),
            service,
        };
        // Servers and proxies like to quote the request back.
        let scrub = |text: &str| {
            credential.scrub(&sent.scrub(text)).split_whitespace().collect::<Vec<_>>().join(" ")
        };
        match (self.check)(&reply) {
            Some(error) => Err(SendError { reason: scrub(&error.reason), ..error }),
            None => reply.unless_failure(scrub, deadline),
        }
    }
}

/// It follows the redirects that it `may_follow`, but never to another host, which would get the
/// secret.
fn client(may_follow: fn(StatusCode) -> bool) -> Result<Client, SendError> {
    let redirects = redirect::Policy::custom(move |attempt| match attempt.previous() {
        [first, later @ ..]
            if later.len() < MAX_REDIRECTS
                && first.origin() == attempt.url().origin()
                && may_follow(attempt.status()) =>
        {
            attempt.follow()
        }
        _ => attempt.stop(),
    });
    Client::builder()
        .user_agent(concat!("dead-letter-office/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(4))
        .redirect(redirects)
        .build()
        .map_err(|error| SendError::new(format!("HTTPS is unavailable: {error}"), Recovery::GiveUp))
}
