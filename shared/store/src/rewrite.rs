//! Taking letters out of gzip JSON Lines, and leaving the others byte for byte.

use bytes::Bytes;
use dlo_model::LetterKey;

use crate::{
    StoreError,
    codec::GzipLines,
    lines::{Line, Lines},
};

/// It is not JSON on purpose. If the object came to look whole, a letter that was lost with its
/// damaged part would be taken for archived, and deleted from its queue.
const DAMAGE_MARK: &[u8] = b"This object was damaged when letters were erased from it.\n";
const BEFORE_ID: &str = r#""message_id":""#;

/// What cannot be read, and so may be of an erased letter, is left out too.
pub fn without_letters(
    key: &str,
    bytes: Bytes,
    is_erased: impl Fn(LetterKey) -> bool,
) -> Result<Bytes, StoreError> {
    let (mut lines, mut kept) = (Lines::new(key.to_owned(), bytes), GzipLines::new());
    while let Some(line) = lines.next_line()? {
        let letter = match line {
            Line::Letter(record) => Some(LetterKey::of(&record.message_id)),
            Line::Unreadable => key_of_damaged(lines.bytes()),
        };
        if letter.is_some_and(|letter| !is_erased(letter)) {
            kept.push_bytes(lines.bytes());
        }
    }
    if lines.damage.is_some() {
        kept.push_bytes(DAMAGE_MARK);
    }
    Ok(kept.finish())
}

/// A person may yet mend another letter's line by hand, if it is one line and says whose.
fn key_of_damaged(line: &[u8]) -> Option<LetterKey> {
    let text = String::from_utf8_lossy(line.strip_suffix(b"\n")?);
    let (_, rest) = text.split_once(BEFORE_ID).filter(|(_, rest)| !rest.contains(BEFORE_ID))?;
    Some(LetterKey::of(rest.split_once('"')?.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::unzip;

    fn line(id: &str) -> String {
        // With spacing and a field that today's writer would not produce.
        format!(
            r#"{{"v":1,"message_id":"{id}", "queue_arn":"q","source_queue_arn":null,"sent_at":"2026-03-01T00:00:00Z","archived_at":"2026-03-01T00:00:00Z","fingerprint":"f","incident_id":"0123456789","kind":null,"error":null,"system_attributes":{{}},"message_attributes":[],"body":"\u00e4 of {id}","later":1.10}}"#
        ) + "\n"
    }

    fn zip(text: &str) -> Bytes {
        let mut lines = GzipLines::new();
        lines.push_bytes(text.as_bytes());
        lines.finish()
    }

    fn without_b(bytes: Bytes) -> (String, bool) {
        let rewritten = without_letters("k", bytes, |key| key == LetterKey::of("b")).unwrap();
        let mut lines = Lines::new("k".to_owned(), rewritten.clone());
        while lines.next_letter().unwrap().is_some() {}
        (String::from_utf8(unzip("k", &rewritten).unwrap()).unwrap(), lines.damage.is_some())
    }

    #[test]
    fn the_other_letters_stay_byte_for_byte() {
        let all = ["a", "b", "c", "b"].map(line).concat();
        assert_eq!(without_b(zip(&all)), (line("a") + &line("c"), false));
        assert_eq!(without_b(zip(&line("b"))), (String::new(), false));
    }

    #[test]
    fn a_damaged_line_stays_only_if_it_is_of_another_letter() {
        let broken = |id| line(id).replace("\"body\"", "body");
        let run_together = line("d").replace('\n', " ") + &line("b");
        let all = [line("a"), broken("b"), broken("c"), "junk\n".to_owned(), run_together].concat();
        let mark = str::from_utf8(DAMAGE_MARK).unwrap();
        assert_eq!(without_b(zip(&all)), (line("a") + &broken("c") + mark, true));
    }

    #[test]
    fn an_object_that_was_cut_short_still_reads_as_damaged() {
        let whole = zip(&["a", "b", "c"].map(line).concat());
        let (text, is_damaged) = without_b(whole.slice(..whole.len() - 12));
        assert!(is_damaged && !text.contains("of b"), "{text}");
    }
}
