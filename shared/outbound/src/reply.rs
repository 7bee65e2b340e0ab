//! A service's answer, and whether it means success.

use dlo_model::text::clip;
use dlo_runtime::Deadline;
use reqwest::{StatusCode, header::HeaderMap};
use serde::de::DeserializeOwned;

use crate::{Recovery, SendError};

const COMPLAINT_MAX_CHARS: usize = 250;

pub struct Reply {
    pub status: StatusCode,
    pub body: String,
    pub(crate) headers: HeaderMap,
    pub(crate) service: &'static str,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The items of a header that is a list, such as a token's scopes.
    pub fn header_list(&self, name: &str) -> Option<Vec<&str>> {
        Some(self.header(name)?.split(',').map(str::trim).collect())
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, SendError> {
        let reason =
            || format!("{} answered {} with something unexpected", self.service, self.status);
        serde_json::from_str(&self.body)
            .map_err(|_| SendError::new(reason(), Recovery::CheckIfDone { after: None }))
    }

    /// `scrub` takes the secret out of what the service said.
    pub(crate) fn unless_failure(
        self,
        scrub: impl Fn(&str) -> String,
        deadline: &Deadline,
    ) -> Result<Self, SendError> {
        let Self { service, status, body, headers } = &self;
        // Slack's `ok` is labelled as HTML, so only the body can tell.
        let is_web_page = body.trim_start_matches('\u{feff}').trim_start().starts_with('<');
        let (complaint, recovery) = match status.as_u16() {
            200..300 if !is_web_page => return Ok(self),
            200..300 => (
                "a web page, which may be a sign-in page; check the address".to_owned(),
                Recovery::CheckIfDone { after: None },
            ),
            300..400 => (
                "a redirect that cannot be followed; check the address".to_owned(),
                Recovery::of(*status, headers, body, deadline.now()),
            ),
            _ => (
                clip(&scrub(body), COMPLAINT_MAX_CHARS),
                Recovery::of(*status, headers, body, deadline.now()),
            ),
        };
        let reason = format!("{service} answered {status}: {complaint}");
        Err(SendError { reason, recovery, status: Some(*status) })
    }
}
