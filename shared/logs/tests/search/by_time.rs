//! A Lambda handler that throws and logs no id.

use dlo_logs::{LambdaConsumer, LogContents, Wanted};
use dlo_model::ledger::SourceSettings;
use jiff::SignedDuration;

use crate::scene::{Scene, VISIBILITY_MS, at, lambda, source, thrown, told};

const BY_TIME: &str = "Own by Time: KeyError: 'total'";

/// A letter that was received at 0, and whose attempts both began `wait_ms` late.
fn failed_twice(scene: &mut Scene, wait_ms: i64, lines: &[(i64, &str)]) -> Wanted {
    scene.invoke(wait_ms, lines);
    scene.invoke(VISIBILITY_MS + wait_ms, lines);
    scene.letter(0)
}

#[tokio::test(start_paused = true)]
async fn a_second_attempt_must_agree() {
    let mut scene = Scene::new();
    scene.invoke(20, &[(5, &thrown("KeyError: 'total'"))]);
    scene.invoke(VISIBILITY_MS + 20, &[(5, &thrown("KeyError: 'currency'"))]);
    let letters = [scene.letter(0)];
    assert_eq!(told(&scene.search(&letters).await), ["nothing"]);
}

#[tokio::test(start_paused = true)]
async fn an_error_that_was_only_logged_is_no_cause() {
    let mut scene = Scene::new();
    let logged = "[ERROR]\t2026-03-01T08:30:00.000Z\t059f36b4-87a3-44ab-83d2-661975830a7d\tKeyError: 'total'";
    let letters = [failed_twice(&mut scene, 20, &[(5, logged), (6, "carried on")])];
    let searched = scene.search(&letters).await;
    assert_eq!(told(&searched), ["nothing"]);
    assert_eq!(searched.log_contents, LogContents::Errors);
}

#[tokio::test(start_paused = true)]
async fn a_partial_failure_is_not_given_its_neighbours_error() {
    for (reports_item_failures, expected) in [(true, "nothing"), (false, BY_TIME)] {
        let mut scene = Scene::new();
        scene.consumer = Some(LambdaConsumer { reports_item_failures, ..lambda() });
        failed_twice(&mut scene, 10, &[]);
        let letters = [failed_twice(&mut scene, 90, &[(5, &thrown("KeyError: 'total'"))])];
        assert_eq!(told(&scene.search(&letters).await), [expected]);
    }
}

#[tokio::test(start_paused = true)]
async fn waits_out_a_batching_window_and_a_slow_failure_in_a_busy_log() {
    let mut scene = Scene::busy();
    let batching_window = SignedDuration::from_secs(8);
    scene.consumer = Some(LambdaConsumer { batching_window, ..lambda() });
    let letters = [failed_twice(&mut scene, 7_900, &[(20_000, &thrown("KeyError: 'total'"))])];
    assert_eq!(told(&scene.search(&letters).await), [BY_TIME]);
}

#[tokio::test(start_paused = true)]
async fn letters_that_were_received_together_failed_as_a_batch() {
    let mut scene = Scene::new();
    let first = failed_twice(&mut scene, 20, &[(5, &thrown("KeyError: 'total'"))]);
    let letters = [first, scene.letter(0)];
    assert_eq!(told(&scene.search(&letters).await), ["InBatch by Time: KeyError: 'total'"; 2]);
}

#[tokio::test(start_paused = true)]
async fn a_letter_whose_turn_never_came_is_a_bystander() {
    let mut scene = Scene::new();
    let culprit = scene.letter(0);
    let begun = format!("processing message {}", culprit.message_id);
    let lines = [(1, begun.as_str()), (9, &thrown("KeyError: 'total'"))];
    let letters = [failed_twice(&mut scene, 20, &lines), culprit];
    let expected = ["Bystander by Time: KeyError: 'total'", "Own by Id: KeyError: 'total'"];
    assert_eq!(told(&scene.search(&letters).await), expected);
}

#[tokio::test(start_paused = true)]
async fn our_own_first_receive_dates_no_attempt() {
    let mut scene = Scene::new();
    let letter = failed_twice(&mut scene, 20, &[(5, &thrown("KeyError: 'total'"))]);
    let letters = [Wanted { archived_at: at(300), ..letter }];
    assert_eq!(told(&scene.search(&letters).await), ["nothing"]);
}

#[tokio::test(start_paused = true)]
async fn another_function_in_a_shared_group_is_no_suspect() {
    for (function, expected) in [("refund", "nothing"), ("charge", BY_TIME), ("", BY_TIME)] {
        let mut scene = Scene::new();
        let stream = format!("2026/03/01/{function}[$LATEST]8f2a");
        for (request, start_ms) in [(1, 20), (2, VISIBILITY_MS + 20)] {
            scene.put(&stream, start_ms, &format!("START RequestId: {request} Version: $LATEST"));
            scene.put(&stream, start_ms + 5, &thrown("KeyError: 'total'"));
            scene.put(&stream, start_ms + 6, &format!("REPORT RequestId: {request}"));
        }
        let letters = [scene.letter(0)];
        assert_eq!(told(&scene.search(&letters).await), [expected]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_letter_that_was_archived_at_once_is_not_left_unfinished() {
    let mut scene = Scene::new();
    let visibility_timeout = SignedDuration::from_secs(1);
    scene.source = Some(SourceSettings { visibility_timeout, ..source(1) });
    scene.invoke(20, &[(5, &thrown("KeyError: 'total'"))]);
    let letters = [Wanted { archived_at: at(1_500), ..scene.letter(0) }];
    assert_eq!(told(&scene.search(&letters).await), [BY_TIME]);
}
