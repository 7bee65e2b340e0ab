//! Where a printed value ends.

use std::sync::LazyLock;

use regex::Regex;

use crate::diagnosis::enclosed_len;

/// Words that take up the sentence again, as in `password=x for user 7`.
#[rustfmt::skip]
const CONNECTIVES: [&str; 18] = [
    "after", "and", "at", "because", "but", "by", "failed", "for", "from", "has", "in", "is", "of",
    "on", "to", "was", "while", "with",
];
/// How far ahead the next field's name is looked for.
const KEY_MAX_BYTES: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    OneWord,
    /// A pass phrase has spaces, and is often printed without quotes.
    Words,
}

/// The length of the value that `text` begins with. Unless it is in quotes or brackets, it ends
/// within `room` bytes.
pub fn len(text: &str, room: usize, spacing: Spacing) -> usize {
    // What comes before the value proper: `Some`, the `b` of `b'x'`, or `Bearer `.
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x-u) \A (?:
              (?<encoded> b? (?: \\+u002[27] | &(?:quot|apos|\#0?3[49]|\#x2[27]); ) )
            | (?<scheme> (?i:bearer|basic|token) \x20+ )
            | (?<wrapper> (?: (?:string|Array)(?:\([0-9]+\))?\x20 | [bru]{1,2} )? ) \\* ["'`(\[{]
            | (?<call> [A-Za-z_][\w.:]{0,60} ) [(\[{] )"#;
        Regex::new(pattern).expect("built-in patterns are tested")
    });
    let opening = OPENING.captures(text);
    let group = |name| Some(opening.as_ref()?.name(name)?.end());
    if group("encoded").is_some() {
        // The whole quotation is found once the text is decoded. Here only a part would be.
        return 0;
    }
    if let Some(start) = group("wrapper").or(group("call")) {
        let end = start + enclosed_len(&text[start..]);
        // A password may merely begin with a bracket.
        return end + bare_len(text.get(end..room).unwrap_or(""), Spacing::OneWord);
    }
    if let Some(start) = group("scheme").filter(|start| *start < room) {
        let quoted = enclosed_len(&text[start..]);
        return start + quoted.max(bare_len(&text[start..room], Spacing::OneWord));
    }
    // A path stands for a whole value, so the words after it are the sentence's.
    bare_len(&text[..room], if text.starts_with('‹') { Spacing::OneWord } else { spacing })
}

/// The length of an XML element's content.
pub fn content_len(text: &str) -> usize {
    if text.trim_start().starts_with("<![CDATA[") {
        return text.find("]]>").map_or(text.len(), |end| end + "]]>".len());
    }
    text.find('<').unwrap_or(text.len())
}

/// Whether a value has already been replaced by its path, as in `'‹auth.password›'`.
pub fn is_placeholder(value: &str) -> bool {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x) \A (?: (?i:bearer|basic|token)\x20 | [A-Za-z]+[(\[] | <!\[CDATA\[ )?
            (?: (?: b?["'] | [\\(\[,\x20] )* ‹[^‹›]*› )+ [\\"')\]>.]* \z"#;
        Regex::new(pattern).expect("built-in patterns are tested")
    });
    PLACEHOLDER.is_match(value)
}

fn bare_len(text: &str, spacing: Spacing) -> usize {
    let mut is_in_path = false;
    let ends = |(at, c): &(usize, char)| {
        let after = &text[at + c.len_utf8()..];
        let ends_word = !after.starts_with(char::is_alphanumeric);
        is_in_path = *c == '‹' || (is_in_path && *c != '›');
        match c {
            '\n' => true,
            ' ' => spacing == Spacing::OneWord || resumes_sentence(after),
            _ if is_in_path => false,
            ',' | ';' | '&' => {
                after.is_empty() || after.starts_with([' ', '\n', '"', '\'']) || is_field(after)
            }
            '.' | ':' => after.is_empty() || after.starts_with([' ', '\n']),
            '"' | '\'' | ')' | ']' | '}' => {
                ends_word && !after.starts_with(['!', '#', '$', '%', '*', '@'])
            }
            _ => false,
        }
    };
    let end = text.char_indices().find(ends).map_or(text.len(), |(at, _)| at);
    text[..end].trim_end_matches([' ', '\\']).len()
}

fn resumes_sentence(text: &str) -> bool {
    let near = &text[..text.floor_char_boundary(KEY_MAX_BYTES)];
    let word = near.split([' ', '\n']).next().unwrap_or(near);
    CONNECTIVES.contains(&word) || word.starts_with(['-', '(', '[', '{', '|']) || is_field(word)
}

/// Whether the text begins with `name=` or `name:`. The padding of base64 is not that.
fn is_field(text: &str) -> bool {
    let near = &text[..text.floor_char_boundary(KEY_MAX_BYTES)];
    let rest = near.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.-[]".contains(c));
    let has_value = rest.get(1..).is_some_and(|it| !it.is_empty() && !it.starts_with('='));
    rest.len() < near.len() && rest.starts_with(['=', ':']) && has_value
}
