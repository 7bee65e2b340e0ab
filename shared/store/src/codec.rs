//! JSON and gzip, to and from memory.

use std::io::{Read, Write};

use bytes::Bytes;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::StoreError;

/// Far above any object of a ledger. The largest is version 1's page of 140,000 seen ids, at 9 MB.
const UNZIPPED_MAX_BYTES: u64 = 256 << 20;
/// Line by line, the compressor's tables would leave the processor's cache between any two.
const COMPRESSED_AT_ONCE_BYTES: usize = 256 << 10;

pub fn version_of(key: &str, json: &[u8]) -> Result<u32, StoreError> {
    #[derive(Deserialize)]
    struct Version {
        v: u32,
    }
    parse::<Version>(key, json).map(|version| version.v)
}

/// Parses a stored document, refusing by name one from a later release.
pub fn decode<T: DeserializeOwned>(key: &str, json: &[u8], known: u32) -> Result<T, StoreError> {
    match version_of(key, json)? {
        found if found > known => Err(StoreError::Newer { key: key.to_owned(), found, known }),
        _ => parse(key, json),
    }
}

/// Like [`decode`], but parses a good line only once, as there are millions.
pub fn decode_line<T: DeserializeOwned>(
    key: &str,
    line: &[u8],
    known: u32,
    version: impl Fn(&T) -> u32,
) -> Result<T, StoreError> {
    match serde_json::from_slice(line) {
        Ok(value) if version(&value) <= known => Ok(value),
        _ => decode(key, line, known),
    }
}

fn parse<T: DeserializeOwned>(key: &str, json: &[u8]) -> Result<T, StoreError> {
    // The parser's own message can quote the document.
    serde_json::from_slice(json).map_err(|error| {
        StoreError::damaged(key, format!("unexpected content at column {}", error.column()))
    })
}

pub fn encode(document: &impl Serialize) -> Bytes {
    serde_json::to_vec(document).expect("our documents have string keys").into()
}

pub fn unzip(key: &str, bytes: &[u8]) -> Result<Vec<u8>, StoreError> {
    let mut plain = Vec::new();
    let read = GzDecoder::new(bytes).take(UNZIPPED_MAX_BYTES).read_to_end(&mut plain);
    read.map_err(|error| StoreError::damaged(key, error.to_string()))?;
    Ok(plain)
}

/// Gzip JSON Lines, which are compressed as they are added.
pub struct GzipLines {
    gzip: GzEncoder<Vec<u8>>,
    uncompressed: Vec<u8>,
}

impl GzipLines {
    pub fn new() -> Self {
        Self { gzip: GzEncoder::new(Vec::new(), Compression::fast()), uncompressed: Vec::new() }
    }

    pub fn of<'v, T: Serialize + 'v>(values: impl IntoIterator<Item = &'v T>) -> Bytes {
        let mut lines = Self::new();
        for value in values {
            lines.push(value);
        }
        lines.finish()
    }

    /// Returns the length of the line before it is compressed.
    pub fn push(&mut self, value: &impl Serialize) -> usize {
        let before = self.uncompressed.len();
        serde_json::to_writer(&mut self.uncompressed, value)
            .expect("our documents have string keys");
        self.uncompressed.push(b'\n');
        let length = self.uncompressed.len() - before;
        self.compress_if_due();
        length
    }

    /// For a line that has its line feed.
    pub fn push_bytes(&mut self, line: &[u8]) {
        self.uncompressed.extend_from_slice(line);
        self.compress_if_due();
    }

    pub fn finish(mut self) -> Bytes {
        self.compress();
        self.gzip.finish().expect("a Vec takes every write").into()
    }

    fn compress_if_due(&mut self) {
        if self.uncompressed.len() >= COMPRESSED_AT_ONCE_BYTES {
            self.compress();
        }
    }

    fn compress(&mut self) {
        self.gzip.write_all(&self.uncompressed).expect("a Vec takes every write");
        self.uncompressed.clear();
    }
}
