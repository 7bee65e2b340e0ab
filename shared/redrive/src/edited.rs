//! A file of letters that a person has edited, checked whole.

use std::{collections::HashSet, io::Read};

use dlo_model::{QueueArn, Record};
use serde::Deserialize;
use serde_json::{Deserializer, Value};

pub use crate::check::unsendable as why_unsendable;

const FILE_MAX_MIB: u64 = 512;

#[derive(Debug, thiserror::Error)]
pub enum InvalidFile {
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error("it is over {0} MiB; split it")]
    TooLarge(u64),
    #[error("it is not UTF-8; save it as that")]
    NotUtf8,
    #[error("it is not JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("it holds no letter")]
    Empty,
    #[error("line {line}: {problem}")]
    Letter { line: usize, problem: String },
}

pub fn read(file: impl Read, queue: &QueueArn) -> Result<Vec<Record<'static>>, InvalidFile> {
    parse(&read_text(file, FILE_MAX_MIB)?, queue)
}

/// The limit is on what is read, because a pipe does not tell its size.
fn read_text(source: impl Read, max_mib: u64) -> Result<String, InvalidFile> {
    let mut bytes = Vec::new();
    let mut limited = source.take((max_mib << 20) + 1);
    limited.read_to_end(&mut bytes)?;
    if limited.limit() == 0 {
        return Err(InvalidFile::TooLarge(max_mib));
    }
    String::from_utf8(bytes).map_err(|_| InvalidFile::NotUtf8)
}

/// JSON Lines, or what `jq` makes of them: indented values, or one array.
fn parse(text: &str, queue: &QueueArn) -> Result<Vec<Record<'static>>, InvalidFile> {
    let text = text.trim_start_matches('\u{feff}');
    let mut values = Deserializer::from_str(text).into_iter::<Value>();
    let (mut records, mut ids) = (Vec::new(), HashSet::new());
    let (mut line, mut counted_to) = (1, 0);
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        line += text[counted_to..start].matches('\n').count();
        counted_to = start;
        let letters = match values.next().transpose().map_err(InvalidFile::NotJson)? {
            Some(Value::Array(letters)) => letters,
            Some(letter) => vec![letter],
            None if records.is_empty() => return Err(InvalidFile::Empty),
            None => return Ok(records),
        };
        for letter in letters {
            let record =
                checked(&letter, queue).map_err(|problem| InvalidFile::Letter { line, problem })?;
            if !ids.insert(record.message_id.clone()) {
                let problem = format!("letter {} is there twice; keep one", record.message_id);
                return Err(InvalidFile::Letter { line, problem });
            }
            records.push(record);
        }
    }
}

fn checked(letter: &Value, queue: &QueueArn) -> Result<Record<'static>, String> {
    if letter.get("body").is_some_and(|body| !body.is_string()) {
        return Err("`body` must be a string; in jq, end with `.body |= tojson`".to_owned());
    }
    let record = Record::deserialize(letter)
        .map_err(|error| format!("{error}; keep the fields that `dlo letters` prints"))?;
    if record.v > Record::VERSION {
        return Err(format!("it has format version {}; upgrade dlo", record.v));
    }
    if record.queue_arn != queue.as_str() {
        return Err(format!("the letter is from {}; name that queue", record.queue_arn));
    }
    why_unsendable(&record).map_or(Ok(record), |why| Err(why.to_owned()))
}

#[cfg(test)]
mod tests {
    use dlo_model::examples;

    use super::*;

    fn line(id: &str) -> Value {
        let (letter, queue) = (
            dlo_model::Letter { message_id: id.into(), ..examples::letter("é") },
            examples::queue(),
        );
        let diagnosis = examples::diagnose(&letter);
        serde_json::json!(Record::new(
            &letter,
            &queue,
            &diagnosis,
            "0123456789".parse().unwrap(),
            examples::NOW
        ))
    }

    #[test]
    fn a_file_is_read_as_editors_and_jq_save_it() {
        let (a, b) = (line("a"), line("b"));
        for text in [
            format!("{a}\n{b}"),
            format!("\u{feff}{a}\r\n\r\n {b} \r\n"),
            format!("{a:#}\n{b:#}\n"),
            format!("[{a},{b}]"),
        ] {
            let ids: Vec<_> = parse(&text, &examples::queue())
                .unwrap()
                .into_iter()
                .map(|it| it.message_id)
                .collect();
            assert_eq!(ids, ["a", "b"]);
        }
    }

    #[test]
    fn a_stream_with_no_end_is_read_only_up_to_the_limit() {
        let endless = || std::io::repeat(b' ');
        assert_eq!(read_text(endless(), 1).unwrap_err().to_string(), "it is over 1 MiB; split it");
        assert_eq!(read_text(endless().take(1 << 20), 1).unwrap().len(), 1 << 20);
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (field, value, expected) in [
            ("body", serde_json::json!({}), "line 3: `body` must be a string"),
            ("body", "\u{1}".into(), "line 3: its body is empty, or has a control"),
            ("message_id", "a".into(), "line 3: letter a is there twice"),
            ("queue_arn", "other".into(), "line 3: the letter is from other"),
        ] {
            let mut wrong = line("b");
            wrong[field] = value;
            let error =
                parse(&format!("{}\n\n{wrong}", line("a")), &examples::queue()).err().unwrap();
            assert!(format!("{error:#}").starts_with(expected), "{error:#}");
        }
    }
}
