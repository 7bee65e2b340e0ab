//! Undoing encodings one layer at a time, and trying a pattern on each layer.

use std::{borrow::Cow, sync::LazyLock};

use base64::{
    Engine,
    prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD},
};
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

use super::body::{BINARY_LEAST_CHARS, inflate};

const MAX_LAYERS: usize = 24;
/// For all the layers of one letter together.
const DECODED_MAX_BYTES: usize = 32 << 20;
/// `{"a":1}` takes ten.
const BASE64_LEAST_CHARS: usize = 10;

pub struct Layers<'p> {
    pattern: &'p Regex,
    depth: usize,
    /// Nothing, once a limit has been met.
    bytes_left: Option<usize>,
    /// What was decoded and is not text.
    binaries: Vec<Vec<u8>>,
}

impl<'p> Layers<'p> {
    pub fn new(pattern: &'p Regex) -> Self {
        Self { pattern, depth: 0, bytes_left: Some(DECODED_MAX_BYTES), binaries: Vec::new() }
    }

    pub fn has_met_limit(&self) -> bool {
        self.bytes_left.is_none()
    }

    pub fn has_met_binary(&self) -> bool {
        !self.binaries.is_empty()
    }

    pub fn in_text(&mut self, text: &str) -> bool {
        if self.pattern.is_match(text) {
            return true;
        }
        self.spend(text.len());
        if self.depth == MAX_LAYERS {
            self.bytes_left = None;
        }
        if self.has_met_limit() {
            return false;
        }
        self.depth += 1;
        let is_found = self.in_next_layer(text);
        self.depth -= 1;
        is_found
    }

    /// Bytes that are not text are kept for [`Self::in_binaries`].
    pub fn in_bytes(&mut self, mut bytes: Vec<u8>) -> bool {
        if let Some(inflated) = self.bytes_left.and_then(|left| inflate(&bytes, left as u64))
            && !inflated.bytes.is_empty()
        {
            bytes = inflated.bytes;
        }
        self.spend(bytes.len());
        if let Some(text) = as_text(&bytes) {
            return self.in_text(text);
        }
        self.binaries.push(bytes);
        false
    }

    /// Protobuf, MessagePack and pickle keep their strings as they are.
    pub fn in_binaries(&self, least_bytes: usize) -> bool {
        self.binaries.iter().any(|bytes| {
            let text = String::from_utf8_lossy(bytes);
            self.pattern.find_iter(&text).any(|found| found.len() >= least_bytes)
        })
    }

    /// Escapes are undone first, since they can be in the middle of base64.
    fn in_next_layer(&mut self, text: &str) -> bool {
        if let Cow::Owned(unescaped) = unescape(text) {
            return self.in_text(&unescaped);
        }
        if text.contains('%')
            && let Cow::Owned(decoded) = percent_decode_str(text).decode_utf8_lossy()
        {
            // In a form, or in the key of an S3 event, a space is a `+`.
            return self.in_text(&decoded) || self.pattern.is_match(&decoded.replace('+', " "));
        }
        base64_runs(text).any(|run| !self.has_met_limit() && self.in_base64(run, text))
    }

    fn in_base64(&mut self, run: &[u8], text: &str) -> bool {
        let Some(bytes) = decode_base64(run) else { return false };
        // Most runs are words and ids, which decode to a few bytes of noise.
        let is_whole = run.len() >= text.trim_end().trim_end_matches('=').len();
        let may_be_data = is_whole || (run.len() >= BINARY_LEAST_CHARS && !is_id(run));
        (may_be_data || as_text(&bytes).is_some()) && self.in_bytes(bytes)
    }

    fn spend(&mut self, bytes: usize) {
        self.bytes_left = self.bytes_left.and_then(|left| left.checked_sub(bytes));
    }
}

fn decode_base64(run: &[u8]) -> Option<Vec<u8>> {
    let is_url_safe = run.iter().any(|byte| matches!(byte, b'-' | b'_'));
    let alphabet = if is_url_safe { &BASE64_URL_SAFE_NO_PAD } else { &BASE64_STANDARD_NO_PAD };
    if !run.iter().any(u8::is_ascii_whitespace) {
        return alphabet.decode(run).ok();
    }
    // The `base64` command and MIME both wrap lines.
    let joined: Vec<_> = run.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    alphabet.decode(joined).ok()
}

fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.bytes().any(|byte| byte < b'\t'))
}

/// A JSON parser would refuse a text that is cut short, or that has half of an emoji.
fn unescape(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:\\u[[:xdigit:]]{4})+|\\[^u]").expect("the pattern is tested")
    });
    ESCAPE.replace_all(text, |escape: &Captures<'_>| match &escape[0][1..] {
        "n" => "\n".to_owned(),
        "r" => "\r".to_owned(),
        "t" => "\t".to_owned(),
        units if units.starts_with('u') => {
            let units = escape[0].split("\\u").filter_map(|hex| u16::from_str_radix(hex, 16).ok());
            String::from_utf16_lossy(&units.collect::<Vec<_>>())
        }
        itself => itself.to_owned(),
    })
}

fn is_id(run: &[u8]) -> bool {
    run.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}

/// Without their padding.
fn base64_runs(text: &str) -> impl Iterator<Item = &[u8]> {
    // Every byte of every letter comes here, and a table has no branch to mispredict.
    static ENDS_RUN: LazyLock<[bool; 256]> = LazyLock::new(|| {
        let is_in_run = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_\r\n".contains(&byte);
        std::array::from_fn(|byte| !u8::try_from(byte).is_ok_and(is_in_run))
    });
    let ends_run = &*ENDS_RUN;
    let runs = text.as_bytes().split(|byte| ends_run[usize::from(*byte)]);
    runs.filter(|run| run.len() >= BASE64_LEAST_CHARS)
}
