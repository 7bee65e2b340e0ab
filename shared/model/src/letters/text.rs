//! Measuring, shortening and comparing text.

/// Characters as the strictest services count them: an emoji is two, as in UTF-16.
pub fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// At most `max_chars` in [`length`], ending in `…` if anything was cut.
pub fn clip(text: &str, max_chars: usize) -> String {
    if text.encode_utf16().nth(max_chars).is_none() {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.len_utf16();
        used < max_chars
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// In lower case, so that `Won't Do` and `wont-do` compare as equal.
pub fn letters_and_digits(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_falls_between_characters_and_shows() {
        assert_eq!(clip("żółw🐢🐢", 8), "żółw🐢🐢");
        assert_eq!(clip("żółw🐢🐢", 6), "żółw…");
    }
}
