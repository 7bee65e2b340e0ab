//! Finding where a printed object, list or string ends.

/// The length of what opens at the start of `text`, with a bracket or a quotation mark. If it was
/// cut short, it runs to the end of its line and over any indented lines after that.
pub fn enclosed_length(text: &str) -> usize {
    closed_length(text.as_bytes()).unwrap_or_else(|| cut_length(text))
}

pub fn cut_length(text: &str) -> usize {
    let is_continued = |at: usize| text[at + 1..].starts_with([' ', '\t', '"', '\'']);
    text.match_indices('\n').map(|(at, _)| at).find(|&at| !is_continued(at)).unwrap_or(text.len())
}

struct Quote {
    mark: u8,
    /// JSON that was printed inside a string has a backslash before each of its own marks.
    backslashes: usize,
}

impl Quote {
    fn is_closed_by(&self, byte: u8, backslashes: usize) -> bool {
        // Each level of escaping doubles the backslashes that the string's own text ends with.
        byte == self.mark && backslashes % (2 * (self.backslashes + 1)) == self.backslashes
    }
}

fn closed_length(text: &[u8]) -> Option<usize> {
    let (open, close) = match text.first()? {
        b'{' => (b'{', b'}'),
        b'[' => (b'[', b']'),
        b'(' => (b'(', b')'),
        _ => (b'<', b'>'),
    };
    let mut depth = 0_usize;
    let mut quote: Option<Quote> = None;
    let mut backslashes = 0;
    for (at, &byte) in text.iter().enumerate() {
        // Ruby writes `=>` inside `#<…>`.
        let is_arrow = byte == b'>' && text[..at].ends_with(b"=");
        if let Some(opened) = &quote {
            if opened.is_closed_by(byte, backslashes) {
                quote = None;
            }
        } else if opens_quote(&text[..at], byte) {
            quote = Some(Quote { mark: byte, backslashes });
        } else if byte == open {
            depth += 1;
        } else if byte == close && !is_arrow {
            depth = depth.saturating_sub(1);
        }
        if depth == 0 && quote.is_none() {
            return Some(at + 1);
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    None
}

/// The apostrophe in `name=O'Brien` opens nothing, and the one in Python's `b'…'` does.
fn opens_quote(before: &[u8], byte: u8) -> bool {
    let is_in_word = match before {
        [.., earlier, b'b' | b'u'] => earlier.is_ascii_alphanumeric(),
        [.., last] => last.is_ascii_alphanumeric() || !last.is_ascii(),
        [] => false,
    };
    b"\"'`".contains(&byte) && !is_in_word
}
