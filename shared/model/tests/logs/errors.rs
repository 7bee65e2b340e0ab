//! The text of an error.

use dlo_model::causes::log::{MAX_ERROR_BYTES, MAX_EVENT_BYTES};

use crate::script::{check, read};

#[test]
fn the_prefix_and_lead_in_are_dropped() {
    let table = "psycopg2.errors.UndefinedTable: no invoices";
    for (line, error) in [
        (format!("<time> ERROR failed messageId=<A> {table}").as_str(), table),
        (&format!("ERROR:orders.worker:failed <A>: {table}"), table),
        (&format!("2026-01-01 00:00:00,123 - orders - ERROR - <A> {table}"), table),
        ("ERROR payment failed for <A>: card declined", "card declined"),
        ("ERROR card declined messageId=<A> attempt=2", "card declined"),
        ("ERROR failed <A> from queue orders: card declined", "card declined"),
        (r#"ERROR failed {"messageId":"<A>","error":"card declined"}"#, "card declined"),
        ("ERROR failed {\n  id: '<A>',\n  error: 'card declined'\n}", "card declined"),
        (
            "ERROR failed {\n  id: '<A>',\n  error: TypeError: x\n      at f (a:1)\n}",
            "TypeError: x",
        ),
        ("ERROR failed <A>\n/app/a.rb:1:in 'f': no key (KeyError)", "KeyError: no key"),
        ("ERROR <A> card declined: no funds", "card declined: no funds"),
        ("ERROR failed messageId=<A> dial tcp: no such host", "dial tcp: no such host"),
        ("ERROR failed <A> attempt=2 error=\"card declined\"", "card declined"),
        ("ERROR:root:message <A> failed: card declined", "card declined"),
        ("Failed to process <A>: order <other> is unknown", "order <other> is unknown"),
        ("[ERROR] Task t[<A>] raised unexpected: KeyError('sku')", "KeyError: 'sku'"),
        ("12:00:00.123 [t-1] ERROR c.e.Worker -- <A>: 库存不足", "库存不足"),
        ("\u{1b}[31mERROR\u{1b}[0m failed <A>: card declined", "card declined"),
        ("<time> error: failed <A>: card declined", "card declined"),
        (r#"{"level":50,"id":"<A>","err":{"type":"E","message":"x"},"msg":"failed"}"#, "E: x"),
        (r#"{"level":"error","id":"<A>","error":"card declined","msg":"no"}"#, "card declined"),
        (r#"{"level":"ERROR","id":"<A>","error_type":"E","error":"x","msg":"no"}"#, "E: x"),
        ("ERROR failed <A>\nError: outer\n    at f (a:1)\n  [cause]: TypeError: x", "TypeError: x"),
        ("ERROR failed <A> error: no invoices\n    at f (a.js:1)", "no invoices"),
    ] {
        let error = error.replace("<other>", "cccccccc-0000-4000-8000-000000000003");
        check(&[line], &[&format!("A Own {error}")]);
    }
}

#[test]
fn a_logged_payload_is_not_an_error() {
    for line in [
        r#"INFO got <A> {"level":"ERROR","error":"KeyError: x"}"#,
        "<time> INFO got <A> body=ERROR KeyError: x",
        "<time> got <A> status ERROR of order",
        "got <A> {'error': 'KeyError: x'}",
        "got <A> with subject Payment failed",
        r#"{"messageId":"<A>","error":"KeyError: x"}"#,
        r#"{"level":"INFO","message":"got <A>","error":{"name":"E","message":"x"}}"#,
        "INFO got <A>\n  errorMessage: 'x'\n    at f (a.js:1)",
    ] {
        check(&[line], &["A no error"]);
        assert!(read(&[line]).errors.is_empty(), "{line}");
    }
}

#[test]
fn a_framework_wrapper_alone_is_no_cause() {
    check(&["ERROR failed <A>", "java.util.concurrent.CompletionException: x"], &["A no error"]);
}

#[test]
fn long_events_and_errors_are_cut() {
    let reading = read(&[&format!("ERROR KeyError: {}", "é".repeat(MAX_EVENT_BYTES))]);
    assert_eq!(reading.errors[0].error.text.len(), MAX_ERROR_BYTES);
    check(&[&format!("INFO {} <A>", "x".repeat(MAX_EVENT_BYTES))], &[]);
}

#[test]
fn a_very_long_trace_keeps_its_cause() {
    let mut lines = vec![(0, "ERROR failed <A>"), (0, "a.OuterException: outer")];
    lines.extend(
        [(0, "\tat com.example.orders.Recursion.descend(Recursion.java:1000)")].repeat(10_000),
    );
    lines.push((0, "Caused by: a.InnerException: inner"));
    assert_eq!(crate::script::read_timed(&lines).errors[0].error.text, "a.InnerException: inner");
}

#[test]
fn an_error_that_names_no_message_is_still_listed() {
    let symfony = "[<time>] messenger.CRITICAL: Error thrown while handling message App\\Order. \
                   Removing from transport after 3 retries. Error: \"card declined\" \
                   {\"class\":\"App\\\\Order\",\"message_id\":null,\"error\":\"card declined\"} []";
    assert_eq!(read(&[symfony]).errors[0].error.text, "card declined");
}
