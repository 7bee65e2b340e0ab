//! Letters and ledgers for tests, here and in the crates that build on this one.

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    Attribute, AttributeValue, DAY, HOUR, IncidentId, Letter, MINUTE, Mode, Moment, QueueArn,
    causes::{Finding, LoggedError, Role, Tie},
    diagnosis::{Diagnoser, Diagnosis},
    ledger::{Archived, Consumer, Counts, Details, Ledger, LedgerWriter, SegmentName},
};

/// 2026-03-01 09:30 UTC.
pub const NOW: Timestamp = Timestamp::constant(1_772_357_400, 0);

/// # Panics
/// Never: the ARN is valid.
pub fn queue() -> QueueArn {
    "arn:aws:sqs:eu-west-1:111122223333:orders-dlq".parse().expect("a valid ARN")
}

/// A letter that was sent to `orders` an hour before [`NOW`].
pub fn letter(body: &str) -> Letter {
    let system = [
        ("DeadLetterQueueSourceArn", "arn:aws:sqs:eu-west-1:111122223333:orders".to_owned()),
        ("SentTimestamp", NOW.plus(-HOUR).as_millisecond().to_string()),
    ];
    Letter {
        message_id: "0f5c1d2e-7b3a-4c11-9e42-5a6b7c8d9e0f".to_owned(),
        body: body.to_owned(),
        message_attributes: Vec::new(),
        system_attributes: system.map(|(name, value)| (name.to_owned(), value)).into(),
    }
}

pub fn diagnose(letter: &Letter) -> Diagnosis {
    Diagnoser::default().diagnose(letter, &queue())
}

pub fn empty_counts() -> Counts {
    Counts::new(queue(), DAY * 14)
}

pub fn segment() -> SegmentName {
    "date=2026-03-01/093000000-0000000000000000-000001.jsonl.gz".to_owned().into()
}

/// The ledger after one sweep that kept so many letters with each body.
pub fn ledger(bodies: &[(&str, usize)]) -> Ledger {
    let mut ledger = Ledger::new(empty_counts(), Details::default());
    for (body, copies) in bodies {
        sweep(&mut ledger, &vec![letter(body); *copies], NOW);
    }
    ledger
}

/// Counts `letters` as new and kept, and returns the incident of each.
pub fn sweep(ledger: &mut Ledger, letters: &[Letter], now: Timestamp) -> Vec<IncidentId> {
    let mut writer = LedgerWriter::new(ledger.counts.clone(), ledger.details.clone());
    let filings: Vec<_> = letters.iter().map(|letter| writer.diagnose(letter)).collect();
    writer.preview(filings.iter(), now);
    let file = |(index, (letter, filing)): (usize, (&Letter, _))| {
        writer.file(&numbered(letter, index), filing, segment(), Mode::Keep, now)
    };
    let incidents: Vec<_> = letters.iter().zip(&filings).enumerate().map(file).collect();
    writer.apply_rules(now);
    ledger.counts = writer.counts;
    ledger.details = writer.details;
    // A commit would take this from the index, which these examples do not keep.
    for (letter, id) in letters.iter().zip(&incidents) {
        if let Some(incident) = ledger.counts.incidents.get_mut(id) {
            let sent_at = letter.sent_at().unwrap_or(now);
            let oldest = incident.oldest_kept_sent_at.get_or_insert(sent_at);
            *oldest = sent_at.min(*oldest);
        }
    }
    incidents
}

/// Counts `letters` as new, and files each by what the log says of it. Returns their incidents.
pub fn sweep_with_log(
    ledger: &mut Ledger,
    letters: &[(Letter, Finding)],
    now: Timestamp,
) -> Vec<IncidentId> {
    let mut writer = LedgerWriter::new(ledger.counts.clone(), ledger.details.clone());
    let consumer = Consumer { function: None, log_group: Some("/aws/lambda/charge".to_owned()) };
    let mut found = Vec::new();
    for (index, (letter, finding)) in letters.iter().enumerate() {
        let letter = numbered(letter, index);
        let source = letter.source_queue_arn().unwrap_or_default().to_owned();
        writer.consumers.insert(source, consumer.clone());
        let filing = writer.diagnose(&letter);
        writer.file(&letter, &filing, segment(), Mode::Keep, now);
        let by_finding = filing.clone().with_finding(&letter, finding, &finding.error.text);
        found.push((Archived { letter, archived_at: now, filing }, by_finding));
    }
    writer.preview(found.iter().flat_map(|(archived, found)| [&archived.filing, found]), now);
    let mut incidents = Vec::new();
    for (archived, by_finding) in &found {
        let id = writer.move_letter(archived, by_finding, now);
        incidents.extend(id.inspect(|id| writer.link_to_shape(*id, &archived.filing)));
    }
    writer.prepare_commit("0", now);
    ledger.counts = writer.counts;
    ledger.details = writer.details;
    incidents
}

/// An error that the consumer logged with the letter's id.
pub fn finding(error: &str) -> Finding {
    let class = error.split_once(": ").map(|(class, _)| class.to_owned());
    let error = LoggedError { class, text: error.to_owned() };
    Finding { error, logged_at: NOW, role: Role::Own, tie: Tie::Id }
}

/// Tests use one letter many times over.
fn numbered(letter: &Letter, index: usize) -> Letter {
    let suffix = if index == 0 { String::new() } else { format!("-{index}") };
    Letter { message_id: format!("{}{suffix}", letter.message_id), ..letter.clone() }
}

/// A letter whose attributes are these strings.
pub fn letter_with(body: &str, attributes: &[(&str, &str)]) -> Letter {
    let attribute = |(name, value): &(&str, &str)| Attribute {
        name: (*name).to_owned(),
        data_type: "String".to_owned(),
        value: AttributeValue::Text((*value).to_owned()),
    };
    Letter { message_attributes: attributes.iter().map(attribute).collect(), ..letter(body) }
}

pub fn uuid(random: &mut Rng) -> String {
    let hex = format!("{:032x}", random.u128(..));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

/// About 1 KB of JSON, with optional fields, an array and a map keyed by ids.
pub fn order(random: &mut Rng) -> Value {
    let word =
        |random: &mut Rng| (0..random.usize(5..11)).map(|_| random.lowercase()).collect::<String>();
    let item = |random: &mut Rng| {
        json!({
            "sku": format!("SKU-{}", random.u32(..99_999)),
            "title": format!("{} {}", word(random), word(random)),
            "quantity": random.u8(1..9),
            "unit_price": random.u32(99..50_000),
        })
    };
    let mut order = json!({
        "type": "OrderPlaced",
        "order_id": uuid(random),
        "placed_at": NOW.plus(MINUTE * -random.i32(0..9_000)),
        "customer": {
            "id": random.u32(..),
            "name": word(random),
            "email": format!("{}@example.org", word(random)),
        },
        "shipping": {
            "street": format!("{} {} Road", random.u8(..), word(random)),
            "city": word(random),
            "postcode": random.u32(10_000..99_999).to_string(),
            "country": "DE",
        },
        "items": (0..random.usize(2..8)).map(|_| item(random)).collect::<Vec<_>>(),
        "reservations": (0..random.usize(..4))
            .map(|_| (uuid(random), json!(random.u8(..))))
            .collect::<Value>(),
        "payment": {"method": "card", "reference": uuid(random), "captured": random.bool()},
        "total": random.u32(..900_000),
        "currency": "EUR",
    });
    for (field, percent) in [("coupon", 30), ("gift_note", 10), ("referrer", 60), ("locale", 85)] {
        if random.u8(..100) < percent {
            order[field] = word(random).into();
        }
    }
    order
}
