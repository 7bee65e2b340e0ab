use std::io::Write;

use base64::{Engine, prelude::BASE64_STANDARD};
use dlo_model::{
    Letter,
    diagnosis::{Clue, Diagnoser, Diagnosis, Form, Trace, expires_at, failed_queue},
    examples::{NOW, diagnose, letter, letter_with, queue},
};
use serde_json::{Value, json};

const FUNCTION: &str = "arn:aws:lambda:eu-west-1:111122223333:function:charge:$LATEST";

fn payload() -> Value {
    json!({"order_id": 7})
}

fn base64(text: &impl ToString) -> String {
    BASE64_STANDARD.encode(text.to_string())
}

fn gzipped(bytes: &[u8]) -> String {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    BASE64_STANDARD.encode(gzip.finish().unwrap())
}

fn sns(message: &impl ToString, attributes: &Value) -> Value {
    json!({
        "Type": "Notification",
        "TopicArn": "arn:aws:sns:eu-west-1:1:shop",
        "Message": message.to_string(),
        "MessageAttributes": attributes,
    })
}

fn of(json: &Value) -> Diagnosis {
    diagnose(&letter(&json.to_string()))
}

/// Checks the kind and the error, and that the payload was reached.
#[track_caller]
fn reads(body: &impl ToString, attributes: &[(&str, &str)], kind: &str, error: &str) {
    let found = diagnose(&letter_with(&body.to_string(), attributes));
    assert_eq!(
        (found.kind.as_deref().unwrap_or(""), found.error.as_deref().unwrap_or("")),
        (kind, error)
    );
    assert!(found.shape.fields().any(|(path, _)| path.ends_with("order_id")), "{:?}", found.shape);
}

#[test]
fn what_aws_wraps_a_message_in() {
    let lambda = [("RequestID", "r-1"), ("ErrorCode", "200"), ("ErrorMessage", "boom")];
    let in_sns: Value =
        lambda.iter().map(|(name, it)| (*name, json!({"Type": "String", "Value": it}))).collect();
    let destination = json!({
        "requestContext": {"condition": "RetriesExhausted", "functionArn": FUNCTION}, "requestPayload": payload(),
        "responsePayload": {"errorType": "KeyError", "errorMessage": "'sku'"},
    });
    let event = |name, detail| json!({"detail-type": name, "source": "shop", "detail": detail});
    let cause = json!({"errorType": "Timeout", "errorMessage": "slow"}).to_string();

    reads(&sns(&payload(), &json!({"type": {"Type": "String", "Value": "Paid"}})), &[], "Paid", "");
    reads(&payload(), &lambda, "", "boom");
    reads(
        &sns(&json!({"Records": [{"Sns": sns(&payload(), &json!({}))}]}), &in_sns),
        &[],
        "shop",
        "boom",
    );
    reads(&destination, &[], "", "KeyError: 'sku'");
    reads(&event("Result", destination), &[], "Result from shop", "KeyError: 'sku'");
    reads(
        &json!({"requestContext": {"condition": "EventAgeExceeded"}, "requestPayload": payload()}),
        &[],
        "",
        "EventAgeExceeded",
    );
    reads(
        &event("Paid", payload()),
        &[("RULE_ARN", "r"), ("ERROR_CODE", "NO_PERMISSIONS"), ("ERROR_MESSAGE", "no")],
        "Paid from shop",
        "NO_PERMISSIONS: no",
    );
    reads(
        &payload(),
        &[("SCHEDULE_ARN", "s"), ("ERROR_CODE", "Timeout")],
        "a scheduled call",
        "Timeout",
    );
    reads(
        &json!({"order_id": 7, "failure": {"Error": "States.TaskFailed", "Cause": cause}}),
        &[],
        "",
        "States.TaskFailed: Timeout: slow",
    );
    reads(
        &json!({"awslogs": {"data": gzipped(payload().to_string().as_bytes())}}),
        &[],
        "a batch of log events",
        "",
    );
}

#[test]
fn what_frameworks_wrap_a_message_in() {
    let celery = json!({"body": base64(&json!([[], payload(), {}])), "content-type": "application/json",
                        "headers": {"task": "shop.charge"}, "properties": {"body_encoding": "base64"}});
    let stamp =
        json!([{"exceptionClass": "RuntimeException", "exceptionMessage": "no"}]).to_string();
    let symfony = json!({"X-Message-Stamp-Symfony\\Stamp\\ErrorDetailsStamp": stamp}).to_string();
    let headers = json!({"NServiceBus.EnclosedMessageTypes": "Shop.Paid, Shop, Version=1.2.3",
                         "NServiceBus.ExceptionInfo.ExceptionType": "System.Exception", "NServiceBus.ExceptionInfo.Message": "no"});

    reads(&base64(&celery), &[], "shop.charge", "");
    reads(
        &json!({"displayName": "App\\Charge", "job": "call", "data": payload()}),
        &[],
        "App\\Charge",
        "",
    );
    reads(
        &payload(),
        &[("type", "App\\Paid"), ("X-Symfony-Messenger", &symfony)],
        "App\\Paid",
        "RuntimeException: no",
    );
    reads(
        &json!({"messageType": ["urn:message:Shop:Paid"], "message": payload()}),
        &[("MT-Fault-Message", "no")],
        "Shop.Paid",
        "no",
    );
    reads(
        &json!({"Headers": headers, "Body": base64(&payload())}),
        &[],
        "Shop.Paid",
        "System.Exception: no",
    );
    reads(
        &payload(),
        &[("NServiceBus.AmazonSQS.Headers", &headers.to_string())],
        "Shop.Paid",
        "System.Exception: no",
    );
    reads(&payload(), &[("JavaType", "com.shop.Paid")], "com.shop.Paid", "");
    reads(&json!({"job_class": "ChargeJob", "arguments": [payload()]}), &[], "ChargeJob", "");
    reads(
        &json!({"specversion": "1.0", "type": "shop.paid", "data_base64": base64(&payload())}),
        &[],
        "shop.paid",
        "",
    );
}

#[test]
fn the_usual_names_and_encodings() {
    let paid = json!({"event_type": "Paid", "errorMessage": "no", "order_id": 7});
    reads(&paid, &[], "Paid", "no");
    reads(&json!(paid.to_string()), &[], "Paid", "no");
    reads(&gzipped(paid.to_string().as_bytes()), &[], "Paid", "no");
    reads(&format!("\u{feff}{paid:#}\r\n"), &[], "Paid", "no");
    reads(&payload(), &[("EventType", "Paid"), ("error", "no")], "Paid", "no");
    reads(
        &json!({
            "meta": {"type": "Paid"},
            "error": {"code": 503, "message": "down"},
            "order_id": 7,
        }),
        &[],
        "Paid",
        "code 503: down",
    );
}

#[test]
fn letters_that_only_point_to_their_payload_say_so() {
    let batch = json!({"streamArn": "arn:aws:kinesis:r:1:stream/clicks"});
    let table = json!({"streamArn": "arn:aws:dynamodb:r:1:table/carts/stream/2026"});
    let context = json!({"condition": "RetryAttemptsExhausted", "functionArn": FUNCTION});
    for (json, kind, clue) in [
        (
            json!({"requestContext": context, "KinesisBatchInfo": batch}),
            Some("a batch from clicks"),
            Clue::PayloadInStream,
        ),
        (
            json!({"context": context, "DDBStreamBatchInfo": table}),
            Some("a batch from carts"),
            Clue::PayloadInStream,
        ),
        (
            json!(["software.amazon.payloadoffloading.PayloadS3Pointer", {"s3Key": "k"}]),
            None,
            Clue::PayloadInS3,
        ),
    ] {
        let found = of(&json);
        assert_eq!(
            (found.kind.as_deref(), found.form, found.clues),
            (kind, Form::Elsewhere, vec![clue])
        );
    }
    let put = json!({"Records": [{"eventSource": "aws:s3", "eventName": "ObjectCreated:Put"}]});
    assert_eq!(of(&put).kind.unwrap(), "s3:ObjectCreated:Put");
    assert_eq!(of(&json!({"Event": "s3:TestEvent"})).clues, [Clue::S3TestEvent]);
}

#[test]
fn anything_else_is_an_ordinary_letter() {
    let layers =
        (0..13).fold(payload(), |inner, _| json!({"specversion": "1", "type": "t", "data": inner}));
    for (body, form) in [
        ("order,7,EUR".to_owned(), Form::Text),
        ("<?xml version='1.0'?><Order/>".to_owned(), Form::Xml),
        (r#"{"order_id": 7, "it"#.to_owned(), Form::TruncatedJson),
        ("{'order_id': 7}".to_owned(), Form::MalformedJson),
        (BASE64_STANDARD.encode([0, 159, 146, 150].repeat(9)), Form::Binary),
        ("[".repeat(100_000), Form::Opaque),
        (gzipped(&vec![b' '; 8 << 20]), Form::Opaque),
        (layers.to_string(), Form::Opaque),
    ] {
        assert_eq!(diagnose(&letter(&body)).form, form, "{body:.40}");
    }
}

#[test]
fn the_owner_can_say_where_the_kind_and_the_error_are() {
    let body = json!({"type": "v2", "head": {"what-happened": "Paid"}}).to_string();
    for (kind, error) in [("$.head.what-happened", "attr:Why"), (" head.what-happened", "WHY")] {
        let diagnoser = Diagnoser {
            kind_at: vec![kind.parse().unwrap()],
            error_at: vec![error.parse().unwrap()],
        };
        let found = diagnoser.diagnose(&letter_with(&body, &[("why", "no")]), &queue());
        assert_eq!((found.kind.unwrap(), found.error.unwrap()), ("Paid".into(), "no".into()));
    }
}

#[test]
fn traces_are_found_and_checked() {
    let mut traced: Letter = letter("{}");
    let id = "1-5759e988-bd862e3fe1be46a994272793";
    traced.system_attributes.insert("AWSTraceHeader".into(), format!("Root={id};Sampled=1"));
    assert_eq!(diagnose(&traced).trace, Some(Trace::XRay(id.into())));
    let w3c =
        of(&json!({"traceparent": "00-5759e988bd862e3fe1be46a994272793-00f067aa0ba902b7-01"}));
    assert_eq!(w3c.trace.unwrap().x_ray_id().unwrap(), id);
    assert_eq!(of(&json!({"traceparent": "00-ana@example.org-x-01"})).trace, None);
}

const ID: &str = "7c1e4b52-90af-4d3e-8b61-2f0a9c5d7e13";

fn celery(headers: &Value) -> Value {
    json!({"body": "[]", "content-type": "", "headers": headers, "properties": {}})
}

fn rebus(headers: &Value) -> Value {
    json!({"headers": headers, "body": base64(&payload())})
}

#[test]
fn rebus_dramatiq_shoryuken_and_plain_laravel() {
    let headers = json!({"rbs2-msg-type": "Shop.Paid, Shop", "rbs2-error-details": "no"});
    let dramatiq =
        json!({"actor_name": "pay", "args": [payload()], "options": {"traceback": "OSError: no"}});
    let active_job = json!({"job_class": "PayJob", "arguments": [payload()]});

    reads(&rebus(&headers), &[], "Shop.Paid", "no");
    reads(&base64(&dramatiq), &[], "pay", "OSError: no");
    reads(&payload(), &[("shoryuken_class", "Shop::PayWorker")], "Shop::PayWorker", "");
    reads(&payload(), &[("shoryuken_class", "Shoryuken::ActiveJob::JobWrapper")], "", "");
    reads(&active_job, &[("shoryuken_class", "OwnWrapper")], "PayJob", "");
    reads(&json!({"job": "App\\Pay@retry", "data": payload()}), &[], "App\\Pay#retry", "");
}

#[test]
fn symfony_names_its_message_and_its_latest_error_in_serialised_php() {
    let string = |text: &str| format!("s:{}:\"{text}\";", text.len());
    let property =
        |class, name| string(&format!("\0Symfony\\Component\\Messenger\\{class}\0{name}"));
    let stamp = |message| {
        let class = "Stamp\\ErrorDetailsStamp";
        [
            property(class, "exceptionClass"),
            string("App\\NoStock"),
            property(class, "exceptionMessage"),
            string(message),
        ]
        .concat()
    };
    let serialised = format!(
        "O:36:\"Symfony\\Component\\Messenger\\Envelope\":2:{{{}{}{}O:8:\"App\\Paid\":0:{{}}}}",
        stamp("earlier"),
        stamp("no \"café\"; sorry"),
        property("Envelope", "message"),
    );
    let body = serialised.replace('\\', "\\\\").replace('"', "\\\"").replace('\0', "\\0");
    let found = diagnose(&letter(&body));
    assert_eq!(found.kind.unwrap(), "App\\Paid");
    assert_eq!(found.error.unwrap(), "App\\NoStock: no \"café\"; sorry");
}

#[test]
fn a_subscriptions_dead_letter_is_not_lambdas() {
    let attributes = [("RequestID", ID), ("ErrorCode", "KMS.Disabled"), ("ErrorMessage", "off")];
    let found = diagnose(&letter_with("{}", &attributes));
    assert_eq!(found.error.unwrap(), "KMS.Disabled: off");
    assert_eq!((found.envelopes, found.request_id), (vec!["SNS subscription dead letter"], None));
}

#[test]
fn an_envelope_gives_the_root_of_its_chain() {
    let error = |class, cause| json!({"errorType": class, "errorMessage": "no", "cause": cause});
    let destination = json!({
        "requestContext": {"condition": "RetriesExhausted"},
        "requestPayload": payload(),
        "responsePayload": error("Outer", error("Middle", error("Inner", Value::Null))),
    });
    let headers = json!({
        "NServiceBus.ExceptionInfo.Message": "no",
        "NServiceBus.ExceptionInfo.StackTrace": "Outer: no\r\n ---> Inner: no\r\n   at A.B()",
    });
    reads(&destination, &[], "", "Outer: no\nCaused by: Inner: no");
    reads(
        &json!({"Headers": headers, "Body": base64(&payload())}),
        &[],
        "",
        "no\nCaused by: Inner: no",
    );
}

#[test]
fn the_id_that_a_framework_logs_is_the_request_id() {
    for json in [
        celery(&json!({"id": ID})),
        json!({"body": "{}", "content-type": "", "properties": {"correlation_id": ID}}),
        json!({"job_class": "PayJob", "job_id": ID, "arguments": []}),
        json!({"messageType": ["urn:message:Shop:Paid"], "messageId": ID, "message": {}}),
        json!({"Headers": {"NServiceBus.MessageId": ID}, "Body": ""}),
        json!({"specversion": "1.0", "type": "Shop.Paid", "id": ID, "data": {}}),
        json!({"displayName": "Pay", "job": "call", "uuid": ID, "data": {}}),
        json!({"job": "Pay@handle", "uuid": ID, "data": {}}),
        json!({"actor_name": "pay", "message_id": ID, "args": [], "options": {}}),
        json!({"task_name": "pay", "task_id": ID, "args": [], "kwargs": {}}),
        rebus(&json!({"rbs2-msg-id": ID})),
        json!({"requestContext": {"condition": "Success", "requestId": ID}, "requestPayload": {}}),
    ] {
        assert_eq!(of(&json).request_id.as_deref(), Some(ID), "{json}");
    }
    for json in [
        json!({"id": ID, "uuid": ID, "job_id": ID, "messageId": ID, "message_id": ID}),
        json!({"task_name": "pay", "task_id": ID}),
        json!({"specversion": "1.0", "type": "Shop.Paid", "id": "order-7", "data": {"id": ID}}),
    ] {
        assert_eq!(of(&json).request_id, None, "{json}");
    }
}

#[test]
fn a_celery_task_says_when_it_expires() {
    let expiry = |time: Value| expires_at(&letter(&base64(&celery(&json!({"expires": time})))));
    assert_eq!(expiry("2026-03-01T10:30:00+01:00".into()), Some(NOW));
    assert_eq!(expiry("2026-03-01T09:30:00.000000".into()), Some(NOW));
    assert_eq!(expiry(Value::Null), None);
    assert_eq!(expires_at(&letter(r#"{"expires": "2026-03-01T09:30:00Z"}"#)), None);
}

#[test]
fn a_letter_in_an_error_queue_names_the_queue_that_it_failed_in() {
    let name = |letter: Letter| failed_queue(&letter).map(|queue| queue.to_string());
    let moved = |queue| {
        let headers = json!({"NServiceBus.FailedQ": queue}).to_string();
        letter_with("{}", &[("NServiceBus.AmazonSQS.Headers", &headers)])
    };
    let from_rebus = rebus(&json!({"rbs2-msg-id": ID, "rbs2-source-queue": "depot"}));
    assert_eq!(name(moved("depot")).unwrap(), "depot");
    assert_eq!(name(letter(&from_rebus.to_string())).unwrap(), "depot");
    assert_eq!(name(moved("not a queue")), None);
}
