//! A program written against the released message model, by its released paths.
//!
//! Struct literals, patterns without `..` and matches without `_` are deliberate: a new public
//! field or variant would break someone's program, and so it must break this one.
#![expect(clippy::unwrap_used, reason = "a test's helper should fail loudly too")]

use std::{borrow::Cow, collections::BTreeMap};

use dlo_model::{
    Attribute, AttributeValue, Depth, IncidentId, InvalidQueue, Letter, Mode, QueueArn, QueueFacts,
    QueueName, QueueRef, Record, RedrivePolicy, Safe, Shareable,
    alarm::{Alarm, Metric, State},
    diagnosis::{
        ALGORITHM_VERSION, Basis, Clue, DRILL_KIND, Diagnoser, Diagnosis, Field, Fingerprint, Form,
        MAX_FIELDS, Selector, Shape, Trace, Types, from_log_line, headline, payload, sample,
    },
    event::{Event, Nudge},
    mask::{Disclosure, Key, Masker, Pattern},
};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

const DLQ: &str = "arn:aws:sqs:us-east-1:000000000000:orders-dlq";
const SOURCE: &str = "arn:aws:sqs:us-east-1:000000000000:orders";
const X_RAY_ID: &str = "1-5759e988-bd862e3fe1be46a994272793";

fn dlq() -> QueueArn {
    DLQ.parse().unwrap()
}

fn sent_at() -> Timestamp {
    "2026-03-01T09:30:00Z".parse().unwrap()
}

fn letter(body: &str, error: Option<&str>) -> Letter {
    let attribute = |text: &str| Attribute {
        name: "error".to_owned(),
        data_type: "String".to_owned(),
        value: AttributeValue::Text(text.to_owned()),
    };
    Letter {
        message_id: "m-1".to_owned(),
        body: body.to_owned(),
        message_attributes: error.map(attribute).into_iter().collect(),
        system_attributes: BTreeMap::from([
            ("DeadLetterQueueSourceArn".to_owned(), SOURCE.to_owned()),
            ("SentTimestamp".to_owned(), sent_at().as_millisecond().to_string()),
            ("AWSTraceHeader".to_owned(), format!("Root={X_RAY_ID}")),
        ]),
    }
}

fn order() -> Letter {
    letter(r#"{"type": "OrderPlaced", "n": 3}"#, Some("KeyError: 'currency'"))
}

fn diagnose(letter: &Letter) -> Diagnosis {
    Diagnoser::default().diagnose(letter, &dlq())
}

#[test]
fn a_letter_gives_its_source_time_and_size() {
    let letter = order();
    assert_eq!((letter.source_queue_arn(), letter.sent_at()), (Some(SOURCE), Some(sent_at())));
    assert_eq!(letter.system_attribute("MessageGroupId"), None);
    assert_eq!((letter.size_bytes(), letter.message_attributes[0].size_bytes()), (62, 31));
    assert_eq!(Letter::default().size_bytes(), 0);

    for value in [AttributeValue::Text("hi".to_owned()), AttributeValue::Binary(b"hi".to_vec())] {
        let expected = match &value {
            AttributeValue::Text(text) => json!({"string_value": text}),
            AttributeValue::Binary(_) => json!({"binary_value": "aGk="}),
        };
        assert_eq!((value.as_bytes(), json!(value)), (&b"hi"[..], expected));
    }
}

#[test]
fn a_record_is_a_letter_with_its_diagnosis() {
    let (letter, queue) = (order(), dlq());
    let diagnosis = diagnose(&letter);
    let incident_id = IncidentId::new(&queue, &diagnosis.fingerprint);
    let spelled_out = Record {
        v: Record::VERSION,
        message_id: Cow::Borrowed("m-1"),
        queue_arn: Cow::Borrowed(DLQ),
        source_queue_arn: Some(Cow::Borrowed(SOURCE)),
        sent_at: sent_at(),
        archived_at: Timestamp::UNIX_EPOCH,
        fingerprint: Cow::Borrowed(diagnosis.fingerprint.as_str()),
        incident_id,
        kind: Some(Cow::Borrowed("OrderPlaced")),
        error: Some(Cow::Borrowed("KeyError: 'currency'")),
        system_attributes: Cow::Borrowed(&letter.system_attributes),
        message_attributes: Cow::Borrowed(&letter.message_attributes),
        body: Cow::Borrowed(&letter.body),
    };
    let made: Record<'static> =
        Record::new(&letter, &queue, &diagnosis, incident_id, Timestamp::UNIX_EPOCH).into_owned();
    assert_eq!((made.v, json!(made)), (1, json!(spelled_out)));
    assert!(made.letter() == letter);
}

/// The released `dlo letters` printed these, so the expected values are the release's own.
#[test]
fn the_letters_that_the_release_archived_keep_their_fingerprints_and_incidents() {
    let printed = include_str!("../../../tests/released/v1/letters.json");
    let records: Vec<Record<'_>> = serde_json::from_str(printed).unwrap();
    assert!(records.len() > 30);
    for record in records {
        let queue: QueueArn = record.queue_arn.parse().unwrap();
        let found = Diagnoser::default().diagnose(&record.letter(), &queue);
        assert_eq!(found.fingerprint.as_str(), record.fingerprint);
        assert_eq!(IncidentId::new(&queue, &found.fingerprint), record.incident_id);
        assert_eq!(found.kind.as_deref(), record.kind.as_deref());
        assert_eq!(found.error.as_deref(), record.error.as_deref());
    }
}

#[test]
fn other_forms_of_letter_keep_their_fingerprints() {
    let notification = json!({
        "Type": "Notification",
        "TopicArn": "arn:aws:sns:us-east-1:000000000000:orders",
        "Message": r#"{"type": "OrderPaid"}"#,
    });
    let fingerprints: [Fingerprint; 4] = [
        diagnose(&letter(&notification.to_string(), None)).fingerprint,
        diagnose(&letter("not JSON", None)).fingerprint,
        diagnose(&letter(r#"{"type": "Ord"#, None)).fingerprint,
        Diagnosis::skipped(&dlq()).fingerprint,
    ];
    assert_eq!(
        fingerprints.each_ref().map(Fingerprint::as_str),
        [
            "v1:c56df15d8f1677c0",
            "v1:a3c3a49341bf3f1c",
            "v1:09516c186808f947",
            "v1:63542df21c4fa5dc"
        ]
    );
    assert_eq!(ALGORITHM_VERSION, 1);
}

#[test]
fn an_incident_id_is_ten_hex_digits() {
    let id: IncidentId = "00c0ffee42".parse().unwrap();
    assert_eq!((id.to_string(), json!(id)), ("00c0ffee42".to_owned(), json!("00c0ffee42")));
    assert!(IncidentId::try_from("c0ffee".to_owned()).is_err());
    assert_eq!(IncidentId::of_list("shop-archive", sent_at()).to_string(), "31296a2702");
}

#[test]
fn a_diagnosis_has_these_fields() {
    let letter = letter(r#"{"type": "OrderPlaced"}"#, Some("ThrottlingException: Rate exceeded"));
    let Diagnosis {
        fingerprint,
        basis,
        kind,
        error,
        target,
        envelopes,
        form,
        shape,
        trace,
        request_id,
        clues,
    } = diagnose(&letter);
    assert!(fingerprint.as_str().starts_with("v1:"));
    assert_eq!((basis, form, clues), (Basis::Error, Form::Json, vec![Clue::Throttled]));
    assert_eq!(kind.as_deref(), Some("OrderPlaced"));
    assert_eq!(error.as_deref(), Some("ThrottlingException: Rate exceeded"));
    assert_eq!((target, request_id), (None::<String>, None::<String>));
    assert_eq!(envelopes, Vec::<&'static str>::new());
    assert_eq!(shape, Shape::of(&json!({"type": "OrderPlaced"})));
    assert_eq!(trace, Some(Trace::XRay(X_RAY_ID.to_owned())));
}

#[test]
fn letters_are_grouped_on_one_of_five_bases() {
    let name = |diagnosis: Diagnosis| match diagnosis.basis {
        Basis::Error => "error",
        Basis::Shape { family } if family == diagnosis.fingerprint => "a whole family",
        Basis::Shape { family: _ } => "shape",
        Basis::Drill => "drill",
        Basis::Overflow => "overflow",
        Basis::Undiagnosed => "undiagnosed",
    };
    let drill = json!({"type": DRILL_KIND, "drill_id": "dlo-drill-0123456789abcdef"});
    assert_eq!(name(diagnose(&order())), "error");
    assert_eq!(name(diagnose(&letter(r#"{"n": 1}"#, None))), "shape");
    assert_eq!(name(diagnose(&letter(&drill.to_string(), None))), "drill");
    assert_eq!(name(Diagnosis::skipped(&dlq())), "undiagnosed");
}

#[test]
fn forms_and_clues_keep_their_stored_names() {
    let form_name = |form| match form {
        Form::Json => "json",
        Form::TruncatedJson => "truncated_json",
        Form::MalformedJson => "malformed_json",
        Form::Xml => "xml",
        Form::Text => "text",
        Form::Binary => "binary",
        Form::Opaque => "opaque",
        Form::Elsewhere => "elsewhere",
        Form::Unexamined => "unexamined",
    };
    for name in
        "json truncated_json malformed_json xml text binary opaque elsewhere unexamined".split(' ')
    {
        assert_eq!(form_name(serde_json::from_value(json!(name)).unwrap()), name);
    }
    assert_eq!(diagnose(&letter("<order/>", None)).form.describe(), "XML");

    let clue_name = |clue| match clue {
        Clue::Throttled => "throttled",
        Clue::ReceiptExpired => "receipt_expired",
        Clue::S3TestEvent => "s3_test_event",
        Clue::PayloadInStream => "payload_in_stream",
        Clue::PayloadInS3 => "payload_in_s3",
        Clue::BehindInGroup => "behind_in_group",
    };
    for name in "throttled receipt_expired s3_test_event payload_in_stream payload_in_s3 \
                 behind_in_group"
        .split(' ')
    {
        assert_eq!(clue_name(serde_json::from_value(json!(name)).unwrap()), name);
    }
}

#[test]
fn a_trace_is_written_for_x_ray_if_it_can_be() {
    let w3c = "5759e988bd862e3fe1be46a994272793".to_owned();
    for trace in [Trace::XRay(X_RAY_ID.to_owned()), Trace::W3c(w3c), Trace::Datadog(7)] {
        let expected = match &trace {
            Trace::XRay(id) | Trace::W3c(id) => (id.clone(), Some(X_RAY_ID.to_owned())),
            Trace::Datadog(id) => (id.to_string(), None),
        };
        assert_eq!((trace.id(), trace.x_ray_id()), expected);
    }
}

#[test]
fn a_shape_lists_fields_with_their_types() {
    let shape = Shape::of(&json!({"note": "", "total": 5}));
    let fields: Vec<(&str, &Field)> = shape.fields().collect();
    let [("", whole), ("note", note), ("total", total)] = fields[..] else {
        unreachable!("the fields are {fields:?}")
    };
    // It has a private field, so no program can name them all.
    let Field { types, parent_len, value_hash, is_blank, .. } = *total;
    assert_eq!((parent_len, value_hash.is_some()), (Some(0), true));
    assert_eq!((is_blank, note.is_blank, whole.types), (false, true, Types::OBJECT));
    let nullable = types.with(Types::NULL);
    assert_eq!(nullable.names().collect::<Vec<_>>(), ["number", "null"]);
    assert!(nullable.has(Types::NULL) && nullable.conflicts_with(note.types));
    assert_eq!(MAX_FIELDS, 200);
}

#[test]
fn an_owner_says_where_the_kind_and_the_error_are() {
    let selector: Selector = "$.meta.what".parse().unwrap();
    assert_eq!(String::from(selector.clone()), "$.meta.what");
    let diagnoser = Diagnoser {
        kind_at: vec![selector],
        error_at: vec![Selector::try_from("why".to_owned()).unwrap()],
    };
    let body = json!({"meta": {"what": "Refund"}, "why": "card expired"});
    let letter = letter(&body.to_string(), None);
    let found = diagnoser.diagnose(&letter, &dlq());
    assert_eq!(found.kind.as_deref(), Some("Refund"));
    assert_eq!(found.error.as_deref(), Some("card expired"));
    assert_eq!((payload(&letter), sample(&letter)), (Some(body.clone()), Some(body)));
}

#[test]
fn an_error_is_read_from_a_log_and_given_a_headline() {
    assert_eq!(headline("KeyError: 'currency'"), "KeyError 'currency'");
    assert_eq!(from_log_line("KeyError: 'currency'").as_deref(), Some("KeyError: 'currency'"));
    assert_eq!(from_log_line("order 7 was shipped"), None);
}

#[test]
fn only_masked_text_and_names_are_shareable() {
    struct Count(u8);
    impl std::fmt::Display for Count {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(f, "{} letters", self.0)
        }
    }
    impl Shareable for Count {}
    fn share(value: &impl Shareable) -> String {
        value.to_string()
    }

    let (queue, id) = (dlq(), "00c0ffee42".parse::<IncidentId>().unwrap());
    let safe = Safe::from("our own words");
    assert_eq!(
        [share(&safe), share(&"a"), share(&id), share(&queue), share(&queue.name())],
        ["our own words", "a", "00c0ffee42", DLQ, "orders-dlq"]
    );
    assert_eq!(share(&Count(2)), "2 letters");
    assert_eq!((safe.clipped(6).as_str(), Safe::default().as_str()), ("our o…", ""));
}

#[test]
fn the_masker_hides_what_is_sensitive_and_what_its_owner_names() {
    let masker = Masker {
        disclosure: Disclosure::Masked,
        keys: vec!["loyalty_id".parse::<Key>().unwrap()],
        patterns: vec![r"ACME-\d+".parse::<Pattern>().unwrap()],
    };
    let text = "no account for ana@example.com\nin ACME-77";
    assert_eq!(masker.block(text, 100).as_str(), "no account for [email]\nin [masked]");
    assert_eq!(masker.line(text, 100).as_str(), "no account for [email] in [masked]");
    let shown: Safe = masker.payload(&json!({"loyaltyId": "L1", "total": 5}), 100);
    let shown: Value = serde_json::from_str(shown.as_str()).unwrap();
    assert_eq!(shown, json!({"loyaltyId": "[masked]", "total": 5}));

    let name = |disclosure| match disclosure {
        Disclosure::None => "none",
        Disclosure::Shape => "shape",
        Disclosure::Masked => "masked",
    };
    for given in ["none", "shape", "masked"] {
        assert_eq!(name(given.parse().unwrap()), given);
    }
    assert_eq!(name(Masker::default().disclosure), "shape");
}

#[test]
fn a_queue_is_a_name_a_url_or_an_arn() {
    let arn = dlq();
    assert_eq!(
        (arn.partition(), arn.region(), arn.account()),
        ("aws", "us-east-1", "000000000000")
    );
    assert_eq!((arn.as_str(), String::from(arn.clone())), (DLQ, DLQ.to_owned()));
    assert!(QueueName::try_from("stock.fifo".to_owned()).unwrap().is_fifo());
    assert!(matches!("no spaces".parse::<QueueName>(), Err(InvalidQueue)));

    for given in ["orders-dlq", "http://127.0.0.1/000000000000/orders-dlq", DLQ] {
        let queue: QueueRef = given.parse().unwrap();
        assert_eq!(queue.name().as_str(), "orders-dlq");
        let text = match queue {
            QueueRef::Name(name) => name.to_string(),
            QueueRef::Url { url, name: _ } => url,
            QueueRef::Arn(arn) => arn.to_string(),
        };
        assert_eq!(text, given);
    }
}

#[test]
fn a_queue_has_facts_and_a_mode() {
    let facts = QueueFacts {
        arn: SOURCE.parse().unwrap(),
        depth: Depth { visible: 4, in_flight: 2, delayed: 1 },
        retention: SignedDuration::from_hours(96),
        visibility_timeout: SignedDuration::from_secs(30),
        max_message_bytes: 1 << 20,
        redrive_policy: Some(RedrivePolicy { dead_letter_queue: dlq(), max_receive_count: 5 }),
    };
    assert_eq!(facts.depth.total(), 7);

    let name = |mode| match mode {
        Mode::Keep => "keep",
        Mode::Drain => "drain",
    };
    assert_eq!([name(Mode::default()), name("Drain".parse().unwrap())], ["keep", "drain"]);
}

fn alarm_message(state: &str) -> Value {
    json!({
        "AlarmName": "orders-depth",
        "AlarmArn": "arn:aws:cloudwatch:us-east-1:000000000000:alarm:orders-depth",
        "NewStateValue": state,
        "OldStateValue": "OK",
        "NewStateReason": "Threshold crossed",
        "StateChangeTime": "2026-03-01T09:30:00.000+0000",
        "Trigger": {
            "Namespace": "AWS/SQS",
            "MetricName": "ApproximateNumberOfMessagesVisible",
            "Dimensions": [{"name": "QueueName", "value": "orders-dlq"}],
        },
    })
}

#[test]
fn an_alarm_is_read_from_its_message() {
    let alarm = Alarm {
        name: "orders-depth".to_owned(),
        state: State::Alarm,
        previous: Some(State::Ok),
        reason: Some("Threshold crossed".to_owned()),
        description: None,
        changed_at: Some(sent_at()),
        partition: "aws".to_owned(),
        region: Some("us-east-1".to_owned()),
        account: Some("000000000000".to_owned()),
        metrics: vec![Metric {
            namespace: "AWS/SQS".to_owned(),
            name: "ApproximateNumberOfMessagesVisible".to_owned(),
            dimensions: vec![("QueueName".to_owned(), "orders-dlq".to_owned())],
        }],
    };
    assert_eq!(Alarm::read(&alarm_message("ALARM")).as_ref(), Some(&alarm));
    assert!(alarm.could_watch(&dlq()));
    assert_eq!(alarm.depth_of().collect::<Vec<_>>(), [dlq().name().clone()]);

    for given in ["ALARM", "OK", "INSUFFICIENT_DATA"] {
        let name = match Alarm::read(&alarm_message(given)).unwrap().state {
            State::Alarm => "ALARM",
            State::Ok => "OK",
            State::InsufficientData => "INSUFFICIENT_DATA",
        };
        assert_eq!(name, given);
    }
}

#[test]
fn a_function_is_invoked_for_one_of_five_events() {
    let describe = |event: &Event| match event {
        Event::Everything => "everything".to_owned(),
        Event::Schedule => "the schedule".to_owned(),
        Event::Nudge(queue) => format!("a nudge for {queue}"),
        Event::Alarm(alarm) => format!("the alarm {}", alarm.name),
        Event::Text { subject, body } => format!("{subject:?}: {body}"),
    };
    for (payload, expected) in [
        (json!({}), "everything"),
        (json!({"detail-type": "Scheduled Event"}), "the schedule"),
        (json!(Nudge { nudge: dlq().name().clone() }), "a nudge for orders-dlq"),
        (alarm_message("ALARM"), "the alarm orders-depth"),
    ] {
        let events = Event::all_in(&payload).unwrap();
        assert_eq!(events.iter().map(describe).collect::<Vec<_>>(), [expected]);
    }
    assert_eq!(describe(&Event::of_body("hello")), "None: hello");
    assert_eq!(Event::all_in(&json!({"unknown": 1})), None);
}
