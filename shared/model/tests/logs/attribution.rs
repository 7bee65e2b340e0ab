//! Which message an error is given to.

use crate::script::{A, B, REPORT, START, THROWN, check, read, read_timed, told};

#[test]
fn the_last_message_logged_threw() {
    let reading = read(&[START, "got <A>", "got <B>", THROWN, REPORT]);
    assert_eq!(told(&reading), ["A Bystander KeyError: 'x'", "B Own KeyError: 'x'"]);
    assert_eq!(reading.failed_invocations[0].ids, [A, B]);
    assert_eq!(reading.failed_invocations[0].culprit.as_deref(), Some(B));
}

#[test]
fn an_unwanted_message_can_be_the_one_that_threw() {
    check(&[START, "got <A>", "got <other>", THROWN, REPORT], &["A Bystander KeyError: 'x'"]);
}

#[test]
fn other_uuids_are_not_messages() {
    for line in ["trace_id=<other>", "got order <other>", "sent messageId=<other>", "got <request>"]
    {
        check(&[START, "got <A>", line, THROWN, REPORT], &["A Own KeyError: 'x'"]);
    }
}

#[test]
fn an_id_is_a_whole_token() {
    check(&["ERROR failed for x<A>: declined", "ERROR failed for <B>-2: declined"], &[]);
}

#[test]
fn a_message_that_is_done_did_not_throw() {
    check(&[START, "got <A>", "done <A>", THROWN, REPORT], &["A InBatch KeyError: 'x'"]);
    check(&[START, "got <A>", "Done.", THROWN, REPORT], &["A InBatch KeyError: 'x'"]);
}

#[test]
fn ids_that_are_listed_before_the_work_show_no_culprit() {
    let reading = read_timed(&[(0, START), (1, "got <A>"), (1, "got <B>"), (90, THROWN)]);
    assert_eq!(told(&reading), ["A InBatch KeyError: 'x'", "B InBatch KeyError: 'x'"]);
}

#[test]
fn a_stretch_that_misses_the_start_shows_no_culprit() {
    let reading = read(&["got <A>", THROWN, REPORT]);
    assert_eq!(told(&reading), ["A InBatch KeyError: 'x'"]);
    assert_eq!(reading.failed_invocations[0].started_at, None);
}

#[test]
fn an_invocation_is_unfinished_until_its_report() {
    check(&[START, "got <A>", "END RequestId: <request>"], &["A unfinished"]);
    check(&[START, "got <A>", REPORT], &["A no error"]);
}

#[test]
fn the_next_invocations_error_is_not_this_ones() {
    let next = "START RequestId: <next request> Version: $LATEST";
    check(&[START, "got <A>", REPORT, next, THROWN], &["A no error"]);
}

#[test]
fn request_ids_part_invocations_that_have_no_platform_lines() {
    let lines = [
        "<time>\t<request>\tINFO\tgot <A>",
        "<time>\t<next request>\tINFO\tgot <B>",
        "<time>\t<next request>\tERROR\tInvoke Error \t{\"errorType\":\"E\",\"errorMessage\":\"x\"}",
    ];
    check(&lines, &["A no error", "B Own E: x"]);
}

#[test]
fn a_logged_error_does_not_fail_the_invocation() {
    let reading = read(&[START, "got <A>", "[ERROR]\t<time>\t<request>\tcard declined", REPORT]);
    assert_eq!(told(&reading), ["A Own card declined"]);
    assert!(reading.failed_invocations.is_empty());
}

#[test]
fn what_was_thrown_outweighs_an_earlier_remark() {
    let remark = "[ERROR]\t<time>\t<request>\tcache is cold";
    check(&[START, "got <A>", remark, THROWN, REPORT], &["A Own KeyError: 'x'"]);
    let lines = [START, "got <B>", "got <A>", remark, THROWN, REPORT];
    check(&lines, &["B InBatch KeyError: 'x'", "A InBatch KeyError: 'x'"]);
}

#[test]
fn a_runtime_that_cannot_start_fails_its_invocation() {
    let reading = read(&[
        "INIT_START Runtime Version: python:3.13.v40",
        "[ERROR] Runtime.ImportModuleError: No module named 'x'\nTraceback (most recent call last):",
        "INIT_REPORT Init Duration: 80.00 ms\tPhase: invoke\tStatus: error\tError Type: Runtime.Unknown",
        START,
        &format!("{REPORT}\tStatus: error\tError Type: Runtime.Unknown"),
    ]);
    let errors: Vec<_> = reading.failed_invocations.iter().map(|it| &it.error.text).collect();
    assert_eq!(errors, ["Runtime.ImportModuleError: No module named 'x'"]);
}

#[test]
fn a_batch_of_different_errors_yields_only_their_wrapper() {
    let thrown = |second: &str| {
        format!(
            "<time>\t<request>\tERROR\tInvoke Error \t{{\"errorType\":\"FullBatchFailureError\",\
             \"errorMessage\":\"All failed\",\"recordErrors\":[{{\"errorType\":\"E\",\
             \"errorMessage\":\"x\"}},{{\"errorType\":\"E\",\"errorMessage\":\"{second}\"}}]}}"
        )
    };
    check(&[START, "got <A>", "got <B>", &thrown("x")], &["A Own E: x", "B Own E: x"]);
    check(&[START, "got <A>", &thrown("y")], &["A InBatch FullBatchFailureError: All failed"]);
}

#[test]
fn the_next_messages_error_is_not_this_ones() {
    check(&["INFO got <A>", "INFO got <other>", "ERROR declined"], &["A no error"]);
    check(&["INFO got <A>", "ERROR failed messageId=<other> declined"], &["A no error"]);
    check(&["INFO got <A>", "INFO done <A>", "ERROR declined"], &["A no error"]);
    let lines =
        ["INFO up", "ERROR declined", "WARN failed <A>", "ERROR no stock", "WARN failed <B>"];
    check(&lines, &["A Own declined", "B Own no stock"]);
    check(&lines[2..], &["A no error", "B no error"]);
}

#[test]
fn another_threads_error_is_not_this_ones() {
    let lines = ["INFO [t-1] got <A>", "INFO [t-2] got <B>", "ERROR [t-1] declined"];
    check(&lines, &["A Own declined", "B no error"]);
}

#[test]
fn position_proves_nothing_where_messages_overlap() {
    let lines = ["INFO got <A>", "INFO got <B>", "ERROR declined", "INFO charging <A>"];
    check(&lines, &["B no error", "A no error"]);
    let lines = ["INFO got <A>", "INFO got <B>", "ERROR declined", "ERROR no stock"];
    check(&lines, &["A no error", "B no error"]);
}

#[test]
fn a_healthy_line_does_not_break_a_trace() {
    let lines = [
        "ERROR [t-1] failed <A>",
        "INFO [t-2] got <B>",
        "java.lang.RuntimeException: outer",
        "\tat a.B.c(B.java:1)",
        "INFO [t-2] done <B>",
        "Caused by: a.Declined: inner",
    ];
    check(&lines, &["A Own a.Declined: inner", "B no error"]);
}

#[test]
fn traces_that_are_mixed_together_prove_nothing() {
    let lines =
        ["ERROR [t-1] failed <A>", "ERROR [t-2] failed <B>", "a.AException: a", "b.BException: b"];
    check(&lines, &["A no error", "B no error"]);
    let lines = [
        "ERROR [t-1] failed <A>",
        "a.OuterException: a",
        "ERROR [t-2] failed <B>",
        "\tat a.B.c(B.java:1)",
        "b.OuterException: b",
        "Caused by: a.InnerException: a",
    ];
    check(&lines, &["A no error", "B no error"]);
}

#[test]
fn each_delivery_is_an_attempt() {
    let lines = [(0, "INFO got <A>"), (9, "ERROR declined"), (30_000, "INFO got <A>")];
    assert_eq!(told(&read_timed(&lines)), ["A Own declined", "A no error"]);
}

#[test]
fn a_throw_at_the_end_of_a_batch_is_not_the_last_messages() {
    let thrown = THROWN.replace("KeyError: 'x'", "Exception: try again");
    let lines = [START, "got <A>", "failed <A>: declined", "got <B>", &thrown];
    check(&lines, &["A Own declined", "B InBatch Exception: try again"]);
    let thrown = THROWN.replace("KeyError: 'x'", "Exception: 1 record failed");
    let expected = ["A InBatch Exception: 1 record failed", "B InBatch Exception: 1 record failed"];
    check(&[START, "got <A>", "got <B>", &thrown], &expected);
}

#[test]
fn a_message_that_was_logged_and_thrown_again_keeps_its_root_cause() {
    let logged = "[ERROR]\t<time>\t<request>\tfailed <B>\nTraceback (most recent call last):\n  \
                  File \"a\"\nOSError: full\n\nThe above exception was the direct cause\n\n\
                  Traceback (most recent call last):\n  File \"a\"\nKeyError: 'x'";
    let lines = [START, "got <A>", "got <B>", logged, THROWN];
    check(&lines, &["A Bystander OSError: full", "B Own OSError: full"]);
}

#[test]
fn a_containers_errors_are_not_failed_invocations() {
    for line in [
        "[ERROR] failed: <A>\nTraceback (most recent call last):\n  File \"a\"\nKeyError: 'x'",
        "ERROR failed <A>: a.BException\na.BException\n\tat a.B.c(B.java:1)",
        r#"{"level":"error","id":"<A>","errorType":"E","errorMessage":"x"}"#,
    ] {
        let reading = read(&[line]);
        assert_eq!((reading.errors.len(), reading.failed_invocations.len()), (1, 0), "{line}");
    }
}

#[test]
fn a_line_with_the_id_does_not_hide_the_error_below_it() {
    let lines = ["INFO up", "ERROR order sync failed for <A>", "ERROR KeyError: 'x'"];
    check(&lines, &["A Own KeyError: 'x'"]);
}

#[test]
fn a_slow_neighbours_error_is_not_this_ones() {
    let lines = [(0, "got <A>"), (30, "got <B>"), (100, "ERROR declined"), (900, "ERROR no stock")];
    assert_eq!(told(&read_timed(&lines)), ["A no error", "B no error"]);
    let lines = ["got <A>", "got <other>", "done <other>", "got <B>", "ERROR declined"];
    check(&lines, &["A no error", "B no error"]);
}

#[test]
fn a_stray_error_does_not_shift_each_error_to_the_next_message() {
    let lines = [
        (0, "INFO up"),
        (10, "ERROR metrics are down"),
        (90, "ERROR failed <A>"),
        (90, "ERROR declined"),
        (99, "ERROR failed <B>"),
        (99, "ERROR no stock"),
    ];
    assert_eq!(told(&read_timed(&lines)), ["A no error", "B no error"]);
}

#[test]
fn a_line_just_after_a_failure_is_not_another_attempt() {
    check(&["ERROR failed <A>: declined", "ERROR failed <A>"], &["A Own declined"]);
    let lines =
        ["<time> INFO app: got <A>", "<time> ERROR app: declined", "<time> INFO app: left <A>"];
    check(&lines, &["A Own declined"]);
}
