//! What the layers of a letter have said so far.

use serde::{Deserialize, Serialize};

use super::Trace;

const ID_MAX_BYTES: usize = 128;

/// How far a source of a kind or an error is to be believed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Better than nothing: a topic's name, or "retries exhausted".
    Fallback,
    /// A field that merely has one of the usual names.
    Usual,
    /// An envelope's own field for it.
    Declared,
    Configured,
}

/// Something about a letter that a hint can rest on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clue {
    Throttled,
    ReceiptExpired,
    S3TestEvent,
    PayloadInStream,
    PayloadInS3,
    BehindInGroup,
}

impl Clue {
    pub(crate) fn in_error(error: &str) -> Option<Self> {
        const THROTTLED: [&str; 9] = [
            "throttl",
            "toomanyrequests",
            "too many requests",
            "rate exceeded",
            "rate limit",
            "throughputexceeded",
            "requestlimitexceeded",
            "slowdown",
            "zeroreservedconcurrency",
        ];
        let error = error.to_ascii_lowercase();
        if THROTTLED.iter().any(|sign| error.contains(sign)) {
            return Some(Self::Throttled);
        }
        error.contains("receipt handle has expired").then_some(Self::ReceiptExpired)
    }
}

#[derive(Default)]
pub struct Findings {
    pub envelopes: Vec<&'static str>,
    pub kind: Option<(Rank, String)>,
    pub error: Option<(Rank, String)>,
    pub target: Option<String>,
    pub trace: Option<Trace>,
    pub request_id: Option<String>,
    pub clues: Vec<Clue>,
}

impl Findings {
    /// Among equals the innermost wins, since it is closest to the payload.
    pub fn kind(&mut self, rank: Rank, kind: Option<&str>) {
        if let Some(kind) = filled(kind)
            && self.kind.as_ref().is_none_or(|(best, _)| rank >= *best)
        {
            self.kind = Some((rank, kind.to_owned()));
        }
    }

    /// Takes a type and a message. Among equals the outermost wins, since it is the latest failure.
    pub fn error(&mut self, rank: Rank, class: Option<&str>, message: Option<&str>) {
        if self.error.as_ref().is_none_or(|(best, _)| rank > *best) {
            self.error =
                join_error(class, message).map(|error| (rank, error)).or(self.error.take());
        }
    }

    /// Takes an ARN, and keeps the name in it without any version or alias.
    pub fn target(&mut self, arn: Option<&str>) {
        let name = |arn: &str| {
            let mut resource = arn.split(':').skip(5);
            let first = resource.next()?;
            let second = resource.next();
            Some(super::token::cut(second.unwrap_or(first), ID_MAX_BYTES))
        };
        self.target = self.target.take().or_else(|| name(arn?));
    }

    pub fn trace(&mut self, header: Option<&str>) {
        self.trace = self.trace.take().or_else(|| Trace::read(header?));
    }

    pub fn request_id(&mut self, id: Option<&str>) {
        let id = filled(id).filter(|id| id.len() <= ID_MAX_BYTES);
        self.request_id = self.request_id.take().or(id.map(str::to_owned));
    }

    pub fn clue(&mut self, clue: Clue) {
        if !self.clues.contains(&clue) {
            self.clues.push(clue);
        }
    }
}

pub fn join_error(class: Option<&str>, message: Option<&str>) -> Option<String> {
    match (filled(class), filled(message)) {
        (Some(class), Some(message)) if !message.starts_with(class) => {
            Some(format!("{class}: {message}"))
        }
        (class, message) => message.or(class).map(str::to_owned),
    }
}

fn filled(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}
