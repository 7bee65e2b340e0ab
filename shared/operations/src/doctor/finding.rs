//! What is wrong with a queue, how much it matters, and whether a person has chosen to ignore it.

use std::str::FromStr;

use dlo_model::QueueName;
use serde::Serialize;
use strum::{Display, EnumString, VariantNames};
use wildmatch::WildMatch;

#[derive(Debug, Serialize)]
pub struct Finding {
    /// The profile and Region, when several are read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    pub queue: QueueName,
    pub code: Code,
    pub severity: Severity,
    pub problem: String,
    pub fix: String,
}

impl Finding {
    pub fn new(
        queue: &QueueName,
        code: Code,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        let (problem, fix) = (problem.into(), fix.into());
        Self { place: None, queue: queue.clone(), code, severity: code.severity(), problem, fix }
    }
}

/// Scripts depend on these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Code {
    NoDlq,
    DeadLetterCycle,
    NoAlarm,
    WrongMetric,
    AlarmWithoutAction,
    RetentionNotAboveSource,
    AgeAlarmIsBlind,
    MaxReceiveCount,
    VisibilityTimeout,
    ShortRetention,
    BadTag,
    EncryptionMismatch,
    SharedDlq,
    OpenAllowPolicy,
    PolicyReplaced,
    /// This and the next are problems of a stack, and not of a queue.
    TagConditions,
    EmailNotConfirmed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Severity {
    /// Messages can be lost, or fail with nobody told.
    High,
    /// Healthy messages can become letters, or there is less time or notice than it seems.
    Medium,
    /// It is good practice.
    Low,
}

impl Code {
    fn severity(self) -> Severity {
        match self {
            Self::NoDlq
            | Self::DeadLetterCycle
            | Self::NoAlarm
            | Self::WrongMetric
            | Self::AlarmWithoutAction
            | Self::RetentionNotAboveSource => Severity::High,
            Self::AgeAlarmIsBlind
            | Self::MaxReceiveCount
            | Self::VisibilityTimeout
            | Self::ShortRetention
            | Self::BadTag
            | Self::TagConditions
            | Self::EmailNotConfirmed => Severity::Medium,
            Self::EncryptionMismatch
            | Self::SharedDlq
            | Self::OpenAllowPolicy
            | Self::PolicyReplaced => Severity::Low,
        }
    }
}

/// A code or a severity, in every queue or in some: `shared_dlq`, `low`, `no_dlq:scratch-*`.
#[derive(Clone)]
pub struct Ignored {
    kind: Kind,
    queues: WildMatch,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Code(Code),
    Severity(Severity),
}

impl Ignored {
    pub fn covers(&self, finding: &Finding) -> bool {
        [Kind::Code(finding.code), Kind::Severity(finding.severity)].contains(&self.kind)
            && self.queues.matches(finding.queue.as_str())
    }

    pub fn has_code(&self, code: &str) -> bool {
        code.parse().is_ok_and(|code| self.kind == Kind::Code(code))
    }
}

impl FromStr for Ignored {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, queues) = text.split_once(':').unwrap_or((text, "*"));
        let kind = kind.trim().replace([' ', '-'], "_");
        let kind = kind.parse().map(Kind::Code).or(kind.parse().map(Kind::Severity));
        let kind = kind.map_err(|_| {
            format!(
                "low, medium, high or one of {}, and perhaps `:QUEUE`",
                Code::VARIANTS.join(", ")
            )
        })?;
        Ok(Self { kind, queues: WildMatch::new(queues.trim()) })
    }
}
