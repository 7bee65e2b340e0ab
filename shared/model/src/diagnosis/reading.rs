//! A letter's kind, error and target, each from the best source so far.

use super::token;

const TARGET_MAX_BYTES: usize = 128;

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

#[derive(Default)]
pub struct Reading {
    pub kind: Option<(Rank, String)>,
    pub error: Option<(Rank, String)>,
    pub target: Option<String>,
}

impl Reading {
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
            Some(token::cut(second.unwrap_or(first), TARGET_MAX_BYTES))
        };
        self.target = self.target.take().or_else(|| name(arn?));
    }

    /// Whether it has no kind, or only one that is better than nothing.
    pub fn lacks_kind(&self) -> bool {
        self.kind.as_ref().is_none_or(|(rank, _)| *rank == Rank::Fallback)
    }

    /// Whether it has an error that says why the letter failed.
    pub fn explains(&self) -> bool {
        self.error.as_ref().is_some_and(|(rank, _)| *rank > Rank::Fallback)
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

pub fn filled(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}
