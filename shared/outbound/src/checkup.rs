//! What a service shows of our settings, to requests that post nothing.

use serde::{Deserialize, Serialize};

use crate::{Recovery, SendError};

/// Its JSON is a function's answer to a check, and an item of `services` in `dlo doctor --json`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checkup {
    /// The vendor, and the project or route if there can be several: `GitHub acme/shop`.
    pub service: String,
    pub confirmed: Vec<String>,
    pub problems: Vec<Problem>,
    /// What only a real post would show.
    pub unverified: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Problem {
    /// Stable, for scripts.
    pub code: String,
    pub problem: String,
    pub fix: String,
}

impl Checkup {
    pub fn of(service: impl Into<String>) -> Self {
        Self { service: service.into(), ..Self::default() }
    }

    pub fn confirm(&mut self, what: impl Into<String>) {
        self.confirmed.push(what.into());
    }

    pub fn cannot_verify(&mut self, what: impl Into<String>) {
        self.unverified.push(what.into());
    }

    pub fn add(&mut self, code: &str, problem: impl Into<String>, fix: impl Into<String>) {
        let (code, problem, fix) = (code.to_owned(), problem.into(), fix.into());
        self.problems.push(Problem { code, problem, fix });
    }

    /// Ends the check. An error that cut it short is one more problem.
    #[must_use]
    pub fn concluded(mut self, outcome: Result<(), SendError>) -> Self {
        let Err(error) = outcome else { return self };
        let (code, fix) = match error.recovery {
            Recovery::RefreshSecret => ("secret_refused", "store a valid one in the secret"),
            Recovery::GiveUp => ("wrong_setting", "correct the address, or the secret's value"),
            Recovery::Retry { .. } | Recovery::CheckIfDone { .. } => (
                "unreachable",
                "check the address, the secret's ARN and key, and the route out of any VPC",
            ),
        };
        self.add(code, error.reason, fix);
        self
    }
}
