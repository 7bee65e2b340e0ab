//! Masking what is percent-encoded, or written with the escapes of HTML or JSON.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

/// A URL inside a URL inside a URL.
const MAX_LAYERS: usize = 3;

/// Applies `mask` to the text and to each decoding of it. The text comes back decoded only as far
/// as was needed to find something.
pub fn mask_through(text: &str, mask: impl Fn(&str) -> String) -> String {
    let mut shown = mask(text);
    let mut layer = shown.clone();
    for _ in 0..MAX_LAYERS {
        let decoded = printable(&decode(&layer));
        if decoded == layer {
            break;
        }
        layer = mask(&decoded);
        if layer != decoded {
            shown.clone_from(&layer);
        }
    }
    shown
}

fn decode(text: &str) -> String {
    static ENCODED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x)
            (?<percent>[A-Za-z0-9_.~*+-]* %[0-9A-Fa-f]{2} [A-Za-z0-9_.~*+%-]*)
            # A quote keeps its other backslashes, which say how deeply it is nested.
            | \\u00(?<quote>2[27]) | \\+u00(?<json>2[013-689A-Fa-f]|[3-7][0-9A-Fa-f])
            | &\#x(?<hex>[2-7][0-9A-Fa-f]);
            | &\#0?(?<decimal>[0-9]{2});
            | &(?<entity>quot|apos|lt|gt|amp);";
        Regex::new(pattern).expect("built-in patterns are tested")
    });
    let decoded = ENCODED.replace_all(text, |found: &Captures| {
        if let Some(word) = found.name("percent") {
            // A form writes a space as `+`.
            let word = word.as_str().replace('+', " ");
            return percent_decode_str(&word).decode_utf8_lossy().into_owned();
        }
        let number = |name, radix| u8::from_str_radix(found.name(name)?.as_str(), radix).ok();
        let byte = match found.name("entity").map(|entity| entity.as_str()) {
            Some("quot") => b'"',
            Some("apos") => b'\'',
            Some("lt") => b'<',
            Some("gt") => b'>',
            Some(_) => b'&',
            None => {
                let hex = ["quote", "json", "hex"].into_iter().find_map(|name| number(name, 16));
                hex.or(number("decimal", 10)).unwrap_or(b' ')
            }
        };
        char::from(byte).to_string()
    });
    decoded.into_owned()
}

/// Drops what a reader cannot see, which could hide a secret from a pattern or reorder a line.
pub fn printable(text: &str) -> String {
    let visible = |c: char| match c {
        '\n' => Some(c),
        '\r'
        | '\u{ad}'
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{feff}' => None,
        _ if c.is_control() || c.is_whitespace() => Some(' '),
        _ => Some(c),
    };
    text.chars().filter_map(visible).collect()
}
