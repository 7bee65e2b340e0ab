//! Text that may leave the account.

use std::fmt;

use crate::{IncidentId, QueueArn, QueueName, text::clip};

/// Our own words, a value that cannot hold a payload, or what the [masker](crate::mask) let
/// through. Nothing outside this crate can make one from a `String`:
///
/// ```compile_fail
/// let body = String::from("4111 1111 1111 1111");
/// let _ = dlo_model::Safe::from(body);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Safe(String);

impl Safe {
    /// For the masker and [`safe!`] alone.
    pub(super) fn vouch(text: String) -> Self {
        Self(text)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn lines(lines: impl IntoIterator<Item = Self>) -> Self {
        Self(lines.into_iter().map(|line| line.0).collect::<Vec<_>>().join("\n"))
    }

    /// A name that IAM or a tag gave, and no letter. It is not masked, as it is often an address.
    pub(super) fn identity(name: &str) -> Self {
        let allowed = |c: &char| c.is_alphanumeric() || " _.,:/=+@#-".contains(*c);
        Self(clip(&name.chars().filter(allowed).collect::<String>(), 128))
    }

    #[must_use]
    pub fn clipped(&self, max_chars: usize) -> Self {
        Self(clip(&self.0, max_chars))
    }
}

impl From<&'static str> for Safe {
    fn from(literal: &'static str) -> Self {
        Self(literal.to_owned())
    }
}

impl fmt::Display for Safe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A value whose type rules out a letter's text.
pub trait Shareable: fmt::Display {}

impl Shareable for Safe {}
impl Shareable for &'static str {}
impl Shareable for IncidentId {}
impl Shareable for QueueArn {}
impl Shareable for QueueName {}
impl<T: Shareable> Shareable for &T {}

pub(super) fn shareable(value: &impl Shareable) -> &impl fmt::Display {
    value
}

/// `format!` for [`Shareable`] arguments. `concat!` turns off `{captures}`, which would go unchecked.
macro_rules! safe {
    ($format:literal $(, $value:expr)* $(,)?) => {
        $crate::Safe::vouch(format!(concat!($format) $(, $crate::wording::safe::shareable(&$value))*))
    };
}
pub(super) use safe;
