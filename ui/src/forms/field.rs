//! Reading one field, with an error that names it.

use std::{fmt::Display, str::FromStr};

use dlo_frontend::failure::usage;

/// Nothing, if it was left blank.
pub fn optional<T, E: Display>(
    label: &str,
    text: &str,
    read: impl FnOnce(&str) -> Result<T, E>,
) -> anyhow::Result<Option<T>> {
    let value = Some(text.trim()).filter(|text| !text.is_empty()).map(read).transpose();
    value.map_err(|why| usage(format!("{label}: {why}")))
}

pub fn parsed<T: FromStr<Err: Display>>(label: &str, text: &str) -> anyhow::Result<Option<T>> {
    optional(label, text, str::parse)
}
