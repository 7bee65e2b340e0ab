//! A body or a value of any size and content, as text that a person can read.

use std::io::Cursor;

use dlo_frontend::words::inert;
use dlo_model::{Safe, human};
use serde_json::Value;

/// A browser takes seconds to lay out a mebibyte, so that is shown only to those who ask.
const TEXT_START_BYTES: usize = 32 << 10;
const BINARY_START_BYTES: usize = 2 << 10;
const INDENTED_MAX_BYTES: usize = 8 << 20;
const BYTES_PER_LINE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Start,
    Whole,
}

pub struct Excerpt {
    pub text: String,
    pub is_binary: bool,
    pub size: Safe,
    /// How much is shown, if that is not all.
    pub shown: Option<Safe>,
}

impl Excerpt {
    pub fn of_text(text: &str, extent: Extent) -> Self {
        let end = match extent {
            Extent::Start => text.floor_char_boundary(TEXT_START_BYTES),
            Extent::Whole => text.len(),
        };
        Self::new(visible(&text[..end]), end, text.len())
    }

    /// As `xxd` lays them out.
    pub fn of_bytes(bytes: &[u8], extent: Extent) -> Self {
        let end = match extent {
            Extent::Start => bytes.len().min(BINARY_START_BYTES),
            Extent::Whole => bytes.len(),
        };
        let line = |(number, chunk): (usize, &[u8])| {
            let pairs: Vec<_> = chunk.chunks(2).map(hex::encode).collect();
            let printable =
                |byte: &u8| if byte.is_ascii_graphic() { char::from(*byte) } else { '.' };
            let text: String = chunk.iter().map(printable).collect();
            format!("{:08x}: {:39}  {text}", number * BYTES_PER_LINE, pairs.join(" "))
        };
        let lines: Vec<_> = bytes[..end].chunks(BYTES_PER_LINE).enumerate().map(line).collect();
        Self { is_binary: true, ..Self::new(lines.join("\n"), end, bytes.len()) }
    }

    fn new(text: String, shown: usize, size: usize) -> Self {
        let bytes = |count: usize| human::count(count as u64, "byte");
        Self {
            text,
            is_binary: false,
            size: bytes(size),
            shown: (shown < size).then(|| bytes(shown)),
        }
    }
}

/// Indented, unless it is nested so deep that the spaces would be a hundred times the letter.
pub fn readable_json(json: &Value) -> String {
    let mut indented = Cursor::new(vec![0; INDENTED_MAX_BYTES].into_boxed_slice());
    if serde_json::to_writer_pretty(&mut indented, json).is_err() {
        return json.to_string();
    }
    let length = usize::try_from(indented.position()).unwrap_or_default();
    String::from_utf8_lossy(&indented.get_ref()[..length]).into_owned()
}

/// It keeps lines and tabs, and spells out what could hide text or turn it around.
pub fn visible(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(inert).collect::<Vec<_>>().join("\t");
    text.replace("\r\n", "\n").split('\n').map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_cut_between_characters() {
        let excerpt = Excerpt::of_text(&"€".repeat(20_000), Extent::Start);
        assert_eq!(excerpt.text, "€".repeat(10_922));
        assert_eq!(excerpt.shown.unwrap().as_str(), "32,766 bytes");
    }

    #[test]
    fn json_is_indented_unless_that_would_make_it_huge() {
        assert_eq!(readable_json(&serde_json::json!([1])), "[\n  1\n]");
        let deep = (0..120).fold(Value::from(vec![0; 50_000]), |inner, _| vec![inner].into());
        assert_eq!(readable_json(&deep), deep.to_string());
    }

    #[test]
    fn bytes_are_shown_in_hex_beside_their_text() {
        assert_eq!(
            Excerpt::of_bytes(b"\x08\x96\x01ord-1", Extent::Start).text,
            "00000000: 0896 016f 7264 2d31                      ...ord-1"
        );
    }
}
