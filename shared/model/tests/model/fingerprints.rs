//! Fingerprints that must not change. Each expected value was computed by version 1's own code.

use dlo_model::examples::{diagnose, letter_with};

/// A body, its attributes and its fingerprint.
type Case<'c> = (&'c str, &'c [(&'c str, &'c str)], &'c str);

#[track_caller]
fn keep_their_fingerprints(cases: &[Case<'_>]) {
    for (body, attributes, expected) in cases {
        let found = diagnose(&letter_with(body, attributes));
        assert_eq!(found.fingerprint.as_str(), *expected, "{body} {attributes:?}");
    }
}

#[test]
fn a_letter_with_an_error_keeps_its_fingerprint_although_it_is_read_better() {
    keep_their_fingerprints(&[
        (r#"{"task":"call ines back"}"#, &[("error", "no stock")], "v1:3b92c459a61ab855"),
        ("{}", &[("error", "no stock"), ("type", "ines@example.org")], "v1:51466f0f60bb36ad"),
        (r#"{"type":"Depot\\Weigh@run"}"#, &[("error", "no stock")], "v1:298a61e8b9997bb0"),
        (r#"{"jobName":"weigh"}"#, &[("error", "no stock")], "v1:298a61e8b9997bb0"),
        (r#"{"job":"Weigh@run","data":{"type":"a"},"error":"no"}"#, &[], "v1:feea8cfb4bea2642"),
        ("{}", &[("error", "no stock"), ("shoryuken_class", "Weigh")], "v1:298a61e8b9997bb0"),
        (
            r#"{"job_class":"J","arguments":["M","late","deliver_now"]}"#,
            &[("error", "no stock")],
            "v1:5895b9ffa924273b",
        ),
        (
            r#"{"Records":[{"eventSource":"aws:ses"}]}"#,
            &[("error", "no stock")],
            "v1:298a61e8b9997bb0",
        ),
        (
            r#"{"headers":{"rbs2-msg-type":"Weigh","rbs2-error-details":"x"}}"#,
            &[("error", "no stock")],
            "v1:298a61e8b9997bb0",
        ),
        (
            r#"{"actor_name":"a","args":[],"options":{"traceback":"x"}}"#,
            &[("error", "no stock")],
            "v1:4d86d6e2b8fdd4ec",
        ),
        (
            r#"{"TopicArn":"t","Subject":"a@example.org","Message":"{}"}"#,
            &[("error", "no stock")],
            "v1:51466f0f60bb36ad",
        ),
        ("<Ines Varga, York", &[("error", "no stock")], "v1:5278f3a70b215130"),
        ("{}", &[("RequestID", "r"), ("ErrorCode", "KMS.Off")], "v1:ead45c6ee4511043"),
        (
            r#"{"requestContext":{"condition":"Success"},"requestPayload":1,
               "responsePayload":{"errorType":"A","cause":{"errorType":"B"}}}"#,
            &[],
            "v1:4a47b97c3b9161d6",
        ),
    ]);
}

#[test]
fn a_letter_that_was_read_rightly_keeps_its_fingerprint() {
    keep_their_fingerprints(&[
        (r#"{"type":"Added to Cart"}"#, &[], "v1:3ac2e3f43f8e9e86"),
        (r#"{"type":"parcel.104233.sent"}"#, &[], "v1:f79ba1cc58ed9748"),
        (r#"{"type":"Depot.Sent, Depot"}"#, &[], "v1:1e58f31f8f536b9e"),
        (r#"{"meta":{"type":"Sent"},"jobName":"weigh"}"#, &[], "v1:e58f40a0d929e72d"),
        (r#"{"job":"driver","data":{}}"#, &[], "v1:611bd81d96bafa3e"),
        (r#"{"actor_name":"weigh","args":[],"options":{}}"#, &[], "v1:71f7e618bb9414c4"),
        (
            r#"{"job_class":"Weigh","arguments":[]}"#,
            &[("shoryuken_class", "A::JobWrapper")],
            "v1:10b09d67f07eedb5",
        ),
        (r#"{"Records":[{"eventSource":"aws:s3","eventName":"Put"}]}"#, &[], "v1:492ff31d28d68d37"),
        (r#"{"specversion":"1","type":"sent","data":{}}"#, &[], "v1:e25235bf1195916a"),
        ("<Scan/>", &[], "v1:e587e07a77862440"),
        ("ping", &[], "v1:e859a781526f2cac"),
    ]);
}
