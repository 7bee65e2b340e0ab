//! Failures, sorted by what the caller does next.

use std::time::Duration;

use reqwest::{StatusCode, header::HeaderMap};

/// What GitHub asks for when it limits a client without saying for how long.
const DEFAULT_RATE_LIMIT_WAIT: Duration = Duration::from_mins(1);
const LONGEST_WAIT: Duration = Duration::from_hours(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recovery {
    /// It had no effect, and may work later.
    Retry { after: Option<Duration> },
    /// It had no effect, and the secret may have been rotated.
    RefreshSecret,
    /// It may have taken effect.
    CheckIfDone { after: Option<Duration> },
    /// It had no effect, and will not until a person changes something.
    GiveUp,
}

/// Holds no URL and no secret.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{reason}")]
pub struct SendError {
    pub reason: String,
    pub recovery: Recovery,
    pub status: Option<StatusCode>,
}

impl SendError {
    pub fn new(reason: impl Into<String>, recovery: Recovery) -> Self {
        Self { reason: reason.into(), recovery, status: None }
    }

    pub fn has_status(&self, statuses: &[u16]) -> bool {
        self.status.is_some_and(|status| statuses.contains(&status.as_u16()))
    }

    /// False for a rate limit, which can come as 403 too.
    pub fn is_forbidden(&self) -> bool {
        self.has_status(&[403]) && self.recovery == Recovery::RefreshSecret
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self.recovery {
            Recovery::Retry { after } | Recovery::CheckIfDone { after } => after,
            _ => None,
        }
    }
}

impl Recovery {
    pub(crate) fn of(
        status: StatusCode,
        headers: &HeaderMap,
        body: &str,
        now: jiff::Timestamp,
    ) -> Self {
        let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
        let until =
            |at: jiff::Timestamp| Duration::try_from(at.duration_since(now)).unwrap_or_default();
        let stated = header("retry-after").and_then(|value| match value.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => {
                jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok().map(until)
            }
        });
        let reset = (header("x-ratelimit-reset")
            .filter(|_| header("x-ratelimit-remaining") == Some("0")))
        .and_then(|second| jiff::Timestamp::from_second(second.parse().ok()?).ok());
        // Discord's header is rounded, and its body is exact.
        let in_body = serde_json::from_str::<serde_json::Value>(body)
            .ok()
            .and_then(|json| Duration::try_from_secs_f64(json["retry_after"].as_f64()?).ok());
        // Jira Data Center sends `retry-after: 0` with any reply, and means nothing by it.
        let asked = [in_body, stated].into_iter().flatten().find(|wait| !wait.is_zero());
        let after = asked.or(reset.map(until)).map(|wait| wait.min(LONGEST_WAIT));

        match status.as_u16() {
            429 => Self::Retry { after: after.or(Some(DEFAULT_RATE_LIMIT_WAIT)) },
            403 if after.is_some() || body.contains("rate limit") => {
                Self::Retry { after: after.or(Some(DEFAULT_RATE_LIMIT_WAIT)) }
            }
            // A revoked webhook and a repository that the token cannot see both answer 404.
            401 | 403 | 404 => Self::RefreshSecret,
            // A proxy answers 408 or 503 when it tires of waiting for a service that is still at work.
            // 303 is how some services say that a POST has been carried out.
            303 | 408 | 500.. => Self::CheckIfDone { after },
            _ => Self::GiveUp,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recovery(status: u16, headers: &[(&'static str, &str)], body: &str) -> Recovery {
        let headers =
            headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let now = "2026-03-01T09:30:00Z".parse().unwrap();
        Recovery::of(StatusCode::from_u16(status).unwrap(), &headers.collect(), body, now)
    }

    #[test]
    fn every_way_of_asking_for_a_pause_is_obeyed() {
        let wait = |millis| Recovery::Retry { after: Some(Duration::from_millis(millis)) };
        let exhausted = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1772357490")];
        assert_eq!(recovery(429, &[("retry-after", "1.5")], ""), wait(1_500));
        assert_eq!(
            recovery(429, &[("retry-after", "Sun, 01 Mar 2026 09:30:07 GMT")], ""),
            wait(7_000)
        );
        assert_eq!(recovery(429, &[], r#"{"retry_after": 0.25}"#), wait(250));
        assert_eq!(recovery(403, &exhausted, ""), wait(90_000));
        assert_eq!(recovery(403, &[], "You have exceeded a secondary rate limit"), wait(60_000));
        assert_eq!(recovery(429, &[("retry-after", "-1")], ""), wait(60_000));
        assert_eq!(recovery(429, &[("retry-after", "1e15")], ""), wait(3_600_000));
    }

    #[test]
    fn a_pause_of_no_time_is_no_pause() {
        let none = [("retry-after", "0")];
        assert_eq!(recovery(429, &none, ""), recovery(429, &[], ""));
        assert_eq!(recovery(403, &none, ""), Recovery::RefreshSecret);
        assert_eq!(recovery(503, &none, ""), Recovery::CheckIfDone { after: None });
    }

    #[test]
    fn only_a_server_error_or_a_timeout_may_have_taken_effect() {
        for status in [408, 500, 502, 503, 504] {
            assert_eq!(recovery(status, &[], ""), Recovery::CheckIfDone { after: None });
        }
        let after = Some(Duration::from_secs(7));
        assert_eq!(recovery(503, &[("retry-after", "7")], ""), Recovery::CheckIfDone { after });
        assert_eq!(recovery(403, &[], "Resource not accessible"), Recovery::RefreshSecret);
        assert_eq!(recovery(422, &[], ""), Recovery::GiveUp);
    }
}
