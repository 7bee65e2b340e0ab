//! What of an error goes into a title.

use dlo_model::{
    diagnosis::headline,
    examples::{self, NOW, letter_with},
    mask::Masker,
};

use crate::renderer;

const ID: &str = "0f5c1d2e-7b3a-4c11-9e42-5a6b7c8d9e0f";
const SPRING: &str =
    "2026-03-01T09:30:00.123Z ERROR 1 --- [depot] [ntContainer#0-1] i.a.c.s.Sink      :";

#[track_caller]
fn quotes(cases: &[(&str, &str)]) {
    let wrong: Vec<_> = (cases.iter())
        .map(|(error, expected)| {
            (headline(&error.replace("<id>", ID).replace("<spring>", SPRING)), expected)
        })
        .filter(|(found, expected)| found != *expected)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn title(error: &str) -> String {
    let mut ledger = examples::ledger(&[]);
    let letter = letter_with(r#"{"type": "Scan"}"#, &[("error", error)]);
    let id = examples::sweep(&mut ledger, &[letter], NOW)[0];
    renderer(&Masker::default()).incident_view(&ledger, id).unwrap().title().to_string()
}

#[test]
fn a_type_loses_its_namespace() {
    quotes(&[
        ("KeyError: 'currency'", "KeyError 'currency'"),
        ("java.io.IOException: no route\n\tat a.B.c(B.java:1)", "IOException: no route"),
        ("java.io.EOFException at the start", "EOFException at the start"),
        (
            "Traceback (most recent call last):\n  File \"a.py\"\n    x()\nOSError: no",
            "OSError: no",
        ),
        ("psycopg2.errors.UndefinedTable: no relation", "UndefinedTable: no relation"),
        ("socket.Timeout: slow", "Timeout: slow"),
        ("States.TaskFailed: slow", "States.TaskFailed: slow"),
        ("failed: PG::UndefinedTable: no relation", "PG::UndefinedTable: no relation"),
    ]);
}

#[test]
fn a_log_prefix_is_dropped() {
    quotes(&[
        ("2026-03-01T09:30:00.123Z <id> Task timed out", "Task timed out"),
        ("[ERROR]\t2026-03-01T09:30:00.123Z\t<id>\tno stock", "no stock"),
        ("[ERROR] message 0f5c1d2e failed: KeyError: 'sku'", "KeyError 'sku'"),
        ("failed messageId=<id> pymongo.errors.AutoReconnect: closed", "AutoReconnect: closed"),
        ("messageId=<id> no stock", "no stock"),
        ("<spring> no stock", "no stock"),
        (
            "<spring> Error processing message <id>.\na.b.StockException: none",
            "StockException: none",
        ),
        ("09:30:00.123 [pool-1-thread-2] ERROR com.depot.Scans - no stock", "no stock"),
        ("2026-03-01 09:30:00,123 - depot.scans - ERROR - no stock", "no stock"),
        ("ERROR com.depot.Scans: KeyError: 'sku'", "KeyError 'sku'"),
        ("req-8f3a21b9 ERROR no stock", "no stock"),
        ("ERROR [23505] no stock", "[23505] no stock"),
        ("ERROR:depot.scans:no stock", "no stock"),
        ("[2026-03-01 09:30:00] production.ERROR: no stock", "no stock"),
        ("E, [2026-03-01T09:30:00.123 #7] ERROR -- : no stock", "no stock"),
        ("time=2026-03-01T09:30:00Z level=error msg=\"no stock\"", "\"no stock\""),
        ("[09:30:00,1: ERROR/Worker-1] Task a[<id>] raised: KeyError('sku')", "KeyError('sku')"),
        (
            "Sandbox.Timedout: RequestId: <id> Error: Task timed out",
            "Sandbox.Timedout: Task timed out",
        ),
        ("RequestId: <id> Error: Runtime exited", "Runtime exited"),
    ]);
}

#[test]
fn what_only_looks_like_a_prefix_stays() {
    for error in [
        "503 Service Unavailable",
        "[Errno 111] Connection refused",
        "ORA-00001: unique constraint violated",
        "ERROR_CODE_7 from the carrier",
        "Error: connect ECONNREFUSED",
        "[email] is not verified",
        "cannot read config.Timeout: missing",
        "ERROR",
    ] {
        assert_eq!(headline(error), error);
    }
}

#[test]
fn the_root_cause_wins_over_its_wrappers() {
    quotes(&[
        (
            "a.ListenerException: failed\n\tat a.B\nCaused by: a.DaoException: no\nCaused by: a.SqlException: locked\n\t... 9 more",
            "SqlException: locked",
        ),
        (
            "A.SaveException: no\r\n ---> A.SqlException: locked\r\n   at A.B()",
            "SqlException: locked",
        ),
        ("a.DaoException: no; nested exception is a.SqlException: locked", "SqlException: locked"),
        ("TypeError: fetch failed\n    at f {\n  [cause]: Error: reset\n}", "Error: reset"),
        ("cannot save\n\nCaused by:\n    0: cannot connect\n    1: refused", "refused"),
        ("System.AggregateException: 2 errors (No rows (0).) (Other.)", "No rows (0)."),
        (
            "OSError: refused\n\nThe above exception was the direct cause of the following exception:\n\nSaveError: no",
            "OSError: refused",
        ),
    ]);
}

#[test]
fn a_long_error_keeps_its_root_cause_or_its_start() {
    let wrappers = "Caused by: a.DaoException: could not run the statement\n".repeat(80);
    assert_eq!(
        title(&format!("a.ListenerException: no\n{wrappers}Caused by: a.SqlException: locked")),
        "orders: Scan fails with SqlException: locked"
    );
    for unit in ["库存不足", "x", "X", "a1b2/", "k=v&", "NO STOCK "] {
        let title = title(&unit.repeat(2_500));
        assert!(title.contains(&unit.repeat(2)), "{title}");
    }
}
