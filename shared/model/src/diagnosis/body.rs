//! Turning a body's text into JSON, through base64 and compression, or saying what else it is.

use std::{borrow::Cow, io::Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::read::{GzDecoder, ZlibDecoder};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::count_nodes;

pub const ENCODINGS: [&str; 2] = [BASE64, GZIP];
pub const BASE64: &str = "base64";
const GZIP: &str = "gzip";
/// For all the layers of one letter together. SQS itself carries at most 1 MiB.
pub const INFLATED_MAX_BYTES: u64 = 4 << 20;
/// A shorter run of base64's characters is more likely a word or an id.
pub const BINARY_LEAST_CHARS: usize = 24;

/// What the innermost payload turned out to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Json,
    TruncatedJson,
    MalformedJson,
    Xml,
    Text,
    Binary,
    /// Past a limit of depth or size.
    Opaque,
    /// The letter only points to it.
    Elsewhere,
    Unexamined,
}

impl Form {
    /// Part of fingerprints, as well as of tickets.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Json => "JSON",
            Self::TruncatedJson => "JSON that is cut short",
            Self::MalformedJson => "malformed JSON",
            Self::Xml => "XML",
            Self::Text => "plain text",
            Self::Binary => "binary data",
            Self::Opaque => "data too deep or too large to examine",
            Self::Elsewhere => "a pointer to data held elsewhere",
            Self::Unexamined => "data that was not examined",
        }
    }
}

pub enum Body<'a> {
    Json(Value),
    Text(Form, Cow<'a, str>),
    Binary(Vec<u8>),
    Unreadable(Form),
}

impl Body<'_> {
    pub fn form(&self) -> Form {
        match self {
            Self::Json(_) => Form::Json,
            Self::Binary(_) => Form::Binary,
            Self::Text(form, _) | Self::Unreadable(form) => *form,
        }
    }

    pub fn json(&self) -> Option<&Value> {
        if let Self::Json(json) = self { Some(json) } else { None }
    }
}

pub struct Decoder<'e> {
    pub envelopes: &'e mut Vec<&'static str>,
    pub inflatable_bytes: &'e mut u64,
    pub parsable_nodes: &'e mut usize,
}

impl Decoder<'_> {
    pub fn text<'a>(&mut self, text: Cow<'a, str>) -> Body<'a> {
        match self.parse(text) {
            Body::Text(Form::Text, text) => {
                self.guess_base64(&text).unwrap_or(Body::Text(Form::Text, text))
            }
            body => body,
        }
    }

    /// For text that an envelope says is base64.
    pub fn base64(&mut self, text: String) -> Body<'static> {
        match BASE64_STANDARD.decode(text.trim()) {
            Ok(bytes) => self.bytes(bytes),
            Err(_) => self.parse(text.into()),
        }
    }

    fn guess_base64(&mut self, text: &str) -> Option<Body<'static>> {
        // The `base64` command and MIME both wrap lines.
        let bytes = BASE64_STANDARD.decode(text.trim().replace(['\r', '\n'], "")).ok()?;
        let is_hex = text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_evident = bytes.starts_with(b"{\"") || (text.len() >= BINARY_LEAST_CHARS && !is_hex);
        is_evident.then(|| {
            self.envelopes.push(BASE64);
            self.bytes(bytes)
        })
    }

    fn bytes(&mut self, mut bytes: Vec<u8>) -> Body<'static> {
        match inflate(&bytes, *self.inflatable_bytes) {
            Some(Inflated { bytes: inflated, is_whole: true }) => {
                self.envelopes.push(GZIP);
                let Some(left) = self.inflatable_bytes.checked_sub(inflated.len() as u64) else {
                    return Body::Unreadable(Form::Opaque);
                };
                *self.inflatable_bytes = left;
                bytes = inflated;
            }
            Some(Inflated { is_whole: false, .. }) => return Body::Binary(bytes),
            None => {}
        }
        match String::from_utf8(bytes) {
            Ok(text) if !text.bytes().any(|byte| byte < b'\t') => self.parse(text.into()),
            Ok(text) => Body::Binary(text.into_bytes()),
            Err(error) => Body::Binary(error.into_bytes()),
        }
    }

    fn parse<'a>(&mut self, text: Cow<'a, str>) -> Body<'a> {
        let nodes = count_nodes(text.trim_start_matches('\u{feff}'));
        let Some(left) = self.parsable_nodes.checked_sub(nodes) else {
            return Body::Unreadable(Form::Opaque);
        };
        *self.parsable_nodes = left;
        classify(text)
    }
}

pub struct Inflated {
    pub bytes: Vec<u8>,
    /// False if damage was met, and `bytes` are what came before it.
    pub is_whole: bool,
}

/// Nothing, if the bytes are neither gzip nor zlib. It stops one byte past `max_bytes`.
pub fn inflate(bytes: &[u8], max_bytes: u64) -> Option<Inflated> {
    let inflater: Box<dyn Read> = match bytes {
        [0x1f, 0x8b, ..] => Box::new(GzDecoder::new(bytes)),
        [0x78, 0x01 | 0x9c | 0xda, ..] => Box::new(ZlibDecoder::new(bytes)),
        _ => return None,
    };
    let mut inflated = Vec::new();
    let is_whole = inflater.take(max_bytes + 1).read_to_end(&mut inflated).is_ok();
    Some(Inflated { bytes: inflated, is_whole })
}

fn classify(text: Cow<'_, str>) -> Body<'_> {
    let trimmed = text.trim_start_matches('\u{feff}').trim();
    let form = match (trimmed.as_bytes().first(), serde_json::from_str(trimmed)) {
        (_, Ok(json)) => return Body::Json(json),
        (Some(b'{' | b'['), Err(error)) if error.is_eof() => Form::TruncatedJson,
        // serde_json stops at 128 levels, and has no other way to say so.
        (Some(b'{' | b'['), Err(error)) if error.to_string().starts_with("recursion limit") => {
            return Body::Unreadable(Form::Opaque);
        }
        (Some(b'{'), _) => Form::MalformedJson,
        (Some(b'['), _) if trimmed.ends_with(']') => Form::MalformedJson,
        (Some(b'<'), _) => Form::Xml,
        _ => Form::Text,
    };
    Body::Text(form, text)
}
