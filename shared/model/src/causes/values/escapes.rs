//! Reading a character that was escaped for JSON, Python, a URL or HTML.

const ENTITIES: [(&str, char); 8] = [
    ("&amp;", '&'),
    ("&apos;", '\''),
    ("&#39;", '\''),
    ("&#x27;", '\''),
    ("&quot;", '"'),
    ("&#34;", '"'),
    ("&lt;", '<'),
    ("&gt;", '>'),
];

/// The character that an escape at the start of `text` stands for, and the escape's length.
pub fn unescape(text: &str) -> Option<(char, usize)> {
    match text.as_bytes() {
        [b'%', ..] => utf8(text, "%"),
        [b'\\', b'x', ..] => utf8(text, "\\x"),
        [b'\\', b'u', ..] => utf16(text),
        [b'\\', b'U', ..] => Some((char::from_u32(numbers(text, "\\U", 8).next()?)?, 10)),
        [b'\\', b'n' | b'r' | b't', ..] => Some((' ', 2)),
        [b'&', ..] => {
            let (entity, c) = ENTITIES.iter().find(|(entity, _)| text.starts_with(entity))?;
            Some((*c, entity.len()))
        }
        _ => None,
    }
}

fn utf8(text: &str, prefix: &str) -> Option<(char, usize)> {
    let bytes: Vec<u8> = numbers(text, prefix, 2).take(4).flat_map(u8::try_from).collect();
    let escape_bytes = prefix.len() + 2;
    Some(match bytes.utf8_chunks().next()?.valid().chars().next() {
        Some(c) => (c, c.len_utf8() * escape_bytes),
        // Python's `ascii` writes `é` as `\xe9`.
        None => (char::from(bytes[0]), escape_bytes),
    })
}

fn utf16(text: &str) -> Option<(char, usize)> {
    let units = numbers(text, "\\u", 4).flat_map(u16::try_from);
    let c = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
    Some((c, c.len_utf16() * "\\u0000".len()))
}

/// The hexadecimal numbers of the escapes that follow one another from the start of `text`.
fn numbers(mut text: &str, prefix: &str, digits: usize) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let (number, rest) = text.strip_prefix(prefix)?.split_at_checked(digits)?;
        text = rest;
        u32::from_str_radix(number, 16).ok().filter(|_| !number.starts_with('+'))
    })
}
