//! Telling the name of a field, a table or a method by the words around it.

use crate::diagnosis::{
    pattern::{
        Context,
        vocabulary::{BEFORE_NAMES, is_any},
    },
    token,
};

#[rustfmt::skip]
const BEFORE: &[&str] = &[
    "arguments", "attributes", "columns", "fields", "keys", "missing", "named", "parameters",
    "properties", "validating",
];
const BEFORE_QUOTED: &[&str] = &["because", "expected", "invoke", "type"];
const AFTER: &[&str] = &["column", "field", "must", "object", "parameter", "property", "should"];
/// As in `sku is missing` and `sku cannot be blank`.
const SOON_AFTER: &[&str] =
    &["blank", "defined", "empty", "function", "missing", "nil", "null", "required", "undefined"];
#[rustfmt::skip]
const GRAMMAR: &[&str] = &[
    "a", "an", "are", "failed", "for", "from", "has", "have", "in", "is", "not", "of", "on",
    "required", "the", "to", "was", "were",
];
const VERBS: &[&str] = &["can't", "cannot", "is", "may", "was"];

/// `text_before` is the line up to the token, with any quotation mark that opens it.
pub fn is_name(context: &Context<'_, '_>, text_before: &str) -> bool {
    let token = context.token;
    if !is_path(token.text) {
        return false;
    }
    let is_described = is_any(context.next(0), VERBS)
        && (1..4).any(|ahead| is_any(context.next(ahead), SOON_AFTER));
    let has_cue = is_any(context.previous(0), BEFORE_NAMES)
        || is_any(context.previous(0), BEFORE)
        || is_any(context.next(0), AFTER)
        || is_described;
    if !token.is_quoted {
        // Validators such as pydantic give a field a line to itself.
        let is_alone = context.before.is_empty() && context.after.is_empty();
        // `1 field is` must read as `2 fields are` does.
        let is_grammar = is_any(token.text, GRAMMAR)
            || (context.previous(0).starts_with(|c: char| c.is_ascii_digit())
                && !context.token.follows_colon);
        let is_value = token.is_assigned || token.text.starts_with('/');
        return (has_cue || is_alone) && !is_grammar && !is_value;
    }
    // An upper-case key is data that was looked up, such as a currency.
    let is_data = token.text.len() <= 3 && token.text.bytes().all(|it| it.is_ascii_uppercase());
    let is_subscript = text_before.trim_end_matches(['\'', '"']).ends_with('[');
    // MySQL's `for key 'users.email'`.
    let is_index = context.previous(0) == "key" && token.text.contains('.');
    !is_data
        && (has_cue
            || is_subscript
            || is_index
            || context.is_name()
            || token.text.ends_with("()")
            || is_any(context.previous(0), BEFORE_QUOTED))
}

/// `items.0.sku` is the same field as `items.3.sku`.
pub fn without_indexes(name: &str) -> String {
    steps(name).collect::<Vec<_>>().join(".")
}

fn is_path(text: &str) -> bool {
    let is_identifier = |step: &str| {
        step.chars().all(|c| c.is_alphanumeric() || "_$()-".contains(c)) && !token::is_id(step)
    };
    !text.starts_with(|c: char| c.is_ascii_digit())
        && steps(text).next().is_some()
        && steps(text).all(is_identifier)
}

fn steps(name: &str) -> impl Iterator<Item = &str> {
    let steps = name.split(['.', '/', '[', ']']);
    steps.filter(|step| !step.bytes().all(|byte| byte.is_ascii_digit()))
}
