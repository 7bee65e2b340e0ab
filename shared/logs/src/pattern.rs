//! Filter patterns. AWS keeps them in its audit trail, so nothing from a payload belongs in one.

const PATTERN_MAX_CHARS: usize = 1024;
/// A shorter id would match lines that have nothing to do with it.
const ID_MIN_CHARS: usize = 8;
const ID_MAX_CHARS: usize = 128;

/// Whether `id` looks machine-made, and can have no meaning in a pattern but itself.
pub fn is_plain_id(id: &str) -> bool {
    (ID_MIN_CHARS..=ID_MAX_CHARS).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// As few patterns as will match any of `terms` between them.
pub fn any_of<'a>(terms: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut patterns: Vec<String> = Vec::new();
    for term in terms {
        let term = format!("?\"{}\"", term.replace('"', "\\\""));
        match patterns.last_mut() {
            Some(pattern) if pattern.len() + 1 + term.len() <= PATTERN_MAX_CHARS => {
                pattern.push(' ');
                pattern.push_str(&term);
            }
            _ => patterns.push(term),
        }
    }
    patterns
}

#[cfg(test)]
mod tests {
    use super::*;

    const UUID: &str = "059f36b4-87a3-44ab-83d2-661975830a7d";

    #[test]
    fn a_pattern_holds_25_message_ids() {
        assert_eq!(any_of([UUID; 25]).len(), 1);
        assert_eq!(any_of([UUID; 26])[1], format!("?\"{UUID}\""));
    }

    #[test]
    fn only_plain_ids_are_searched_for() {
        assert!(is_plain_id(UUID));
        for id in ["", "17", "ana@example.com", "abcdefgh\" ?\"", "%abcdefgh%", &"a".repeat(129)] {
            assert!(!is_plain_id(id), "{id}");
        }
    }
}
