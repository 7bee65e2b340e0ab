//! What the owner may choose about masking.

use std::str::FromStr;

use super::{named::NamedValues, patterns::Rule};

/// What tickets and chat may show of a payload.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disclosure {
    None,
    #[default]
    Shape,
    Masked,
}

impl FromStr for Disclosure {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_ascii_lowercase().as_str() {
            "none" => Ok(Self::None),
            "shape" => Ok(Self::Shape),
            "masked" => Ok(Self::Masked),
            _ => Err("`none`, `shape` or `masked`"),
        }
    }
}

/// A key whose values the owner wants masked, in any letter case and with any separator.
#[derive(Debug, Clone)]
pub struct Key {
    pub(super) plain: String,
    pub(super) in_text: NamedValues,
}

impl FromStr for Key {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Of a path such as `$.customer.tax_id`, the last step.
        let plain = plain(text.rsplit('.').next().unwrap_or(text));
        let letters: Vec<_> = plain.chars().map(String::from).collect();
        let in_text = NamedValues::of_key(&letters.join("[_ -]?")).filter(|_| !plain.is_empty());
        Ok(Self { plain, in_text: in_text.ok_or("the name of a key, such as `tax_id`")? })
    }
}

/// A regular expression whose matches the owner wants masked.
#[derive(Debug, Clone)]
pub struct Pattern(pub(super) Rule);

impl FromStr for Pattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let expected = "a regular expression, without look-around, that does not match empty text";
        Rule::of_pattern(text).map(Self).ok_or(expected)
    }
}

/// A key without its case and separators.
pub(super) fn plain(key: &str) -> String {
    key.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
