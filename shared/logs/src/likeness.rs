//! Whether two logged errors say the same.

use dlo_model::causes::{LoggedError, log::FailedInvocation};

pub fn is_same_error(one: &LoggedError, other: &LoggedError) -> bool {
    one == other
        || (one.class == other.class && fixed_words(&one.text).eq(fixed_words(&other.text)))
}

pub fn agree<'a>(failures: impl IntoIterator<Item = &'a FailedInvocation>) -> bool {
    let mut errors = failures.into_iter().map(|failure| &failure.error);
    errors.next().is_none_or(|first| errors.all(|error| is_same_error(first, error)))
}

/// Leaves out ids and numbers, but for those that could be an HTTP status of failure.
fn fixed_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
    words.filter(|word| {
        let is_status = word.len() == 3 && word.parse().is_ok_and(|n: u16| (400..600).contains(&n));
        is_status || !(word.is_empty() || word.contains(|c: char| c.is_ascii_digit()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_compared_without_their_ids_and_numbers() {
        let same = |one: &str, other: &str| {
            let error = |text: &str| LoggedError { class: None, text: text.to_owned() };
            is_same_error(&error(one), &error(other))
        };
        assert!(same("no order ord-17 after 3.05 s", "no order ord-9a41 after 12 s"));
        assert!(!same("KeyError: 'currency'", "KeyError: 'total'"));
        assert!(!same("status code 404", "status code 503"));
    }
}
