//! Reading gzip JSON Lines of letters, a line at a time and on past any damage.

use std::{
    fmt,
    io::{BufRead, BufReader, Cursor, Read},
};

use bytes::Bytes;
use dlo_model::Record;
use flate2::bufread::MultiGzDecoder;

use crate::{StoreError, codec::decode_line};

/// A letter of 1 MiB, with every character escaped, is under 7 MiB.
const LINE_MAX_BYTES: u64 = 16 << 20;

/// Why an object of letters could not be read whole.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Damage {
    pub key: String,
    why: String,
}

impl Damage {
    pub fn missing(key: String) -> Self {
        Self { key, why: "is missing".to_owned() }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}; S3 may have an earlier version to restore", self.key, self.why)
    }
}

pub enum Line {
    Letter(Box<Record<'static>>),
    Unreadable,
}

pub struct Lines {
    pub key: String,
    /// Nothing, after the end.
    gzip: Option<BufReader<MultiGzDecoder<Cursor<Bytes>>>>,
    line: Vec<u8>,
    /// The first that was met.
    pub damage: Option<Damage>,
}

impl Lines {
    pub fn new(key: String, bytes: Bytes) -> Self {
        let gzip = BufReader::with_capacity(64 << 10, MultiGzDecoder::new(Cursor::new(bytes)));
        Self { key, gzip: Some(gzip), line: Vec::new(), damage: None }
    }

    /// The last line exactly as it is stored, with its line feed.
    pub fn bytes(&self) -> &[u8] {
        &self.line
    }

    /// It fails only at a line from a later release.
    pub fn next_line(&mut self) -> Result<Option<Line>, StoreError> {
        let Some(gzip) = &mut self.gzip else { return Ok(None) };
        self.line.clear();
        match gzip.take(LINE_MAX_BYTES).read_until(b'\n', &mut self.line) {
            Ok(0) => return Ok(None),
            Ok(_) => {}
            Err(error) => {
                self.gzip = None;
                self.note(&error.to_string());
                return Ok(None);
            }
        }
        let version = |record: &Record<'_>| record.v;
        match decode_line(&self.key, &self.line, Record::VERSION, version) {
            Ok(record) => Ok(Some(Line::Letter(Box::new(record)))),
            Err(StoreError::Damaged { why, .. }) => {
                self.note(&why);
                Ok(Some(Line::Unreadable))
            }
            Err(error) => Err(error),
        }
    }

    pub fn next_letter(&mut self) -> Result<Option<Record<'static>>, StoreError> {
        while let Some(line) = self.next_line()? {
            if let Line::Letter(record) = line {
                return Ok(Some(*record));
            }
        }
        Ok(None)
    }

    fn note(&mut self, damage: &str) {
        let key = self.key.clone();
        self.damage.get_or_insert(Damage { key, why: format!("is damaged ({damage})") });
    }
}
