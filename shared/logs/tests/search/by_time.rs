//! A Lambda handler that throws and logs no id.

use dlo_fake::FLOOD_CAUSES;
use dlo_logs::{LambdaConsumer, LogContents, Wanted};
use jiff::SignedDuration;

use crate::scene::{Scene, VISIBILITY_MS, lambda, source, thrown, told};

const LETTERS: usize = 300;
const BY_TIME: &str = "Own by Time: KeyError: 'total'";

/// Three causes at random. One start in twenty is cold, and a retry is up to 800 ms late.
/// Returns how many letters got their own cause, and how many another.
async fn outage(mut scene: Scene, seconds: i64, healthy_invocations: usize) -> (usize, usize) {
    let attempts = scene.source.and_then(|source| source.max_receive_count).unwrap_or(3);
    let (mut letters, mut causes) = (Vec::new(), Vec::new());
    for _ in 0..LETTERS {
        let mut received = scene.random.i64(0..seconds * 1_000);
        let cause = FLOOD_CAUSES[scene.random.usize(..3)];
        letters.push(scene.letter(received));
        causes.push(cause);
        for _ in 0..attempts {
            let wait = if scene.random.u8(..20) == 0 { 300..2_000 } else { 5..80 };
            let (wait, work) = (scene.random.i64(wait), scene.random.i64(2..1_500));
            scene.invoke(received + wait, &[(work, &thrown(cause))]);
            received += VISIBILITY_MS + scene.random.i64(0..800);
        }
    }
    for _ in 0..healthy_invocations {
        let millisecond = scene.random.i64(0..seconds * 1_000);
        scene.succeed(millisecond);
    }
    let findings = scene.sweep_thrice(&letters).await;
    let found = findings.iter().zip(causes).filter_map(|(it, cause)| Some((it.as_ref()?, cause)));
    let (right, wrong): (Vec<_>, Vec<_>) = found.partition(|(it, cause)| it.error.text == *cause);
    let (right, wrong, calls) = (right.len(), wrong.len(), scene.calls());
    let known = if scene.source.is_some() { "known" } else { "unknown" };
    println!(
        "{LETTERS} letters in {seconds} s, {attempts} attempts, source {known}: {right} right, {wrong} wrong, {calls} calls"
    );
    (right, wrong)
}

#[tokio::test(start_paused = true)]
async fn most_letters_get_their_probable_cause() {
    for (seconds, healthy_invocations) in [(1_800, 900), (900, 3_000)] {
        let mut scene = Scene::new();
        scene.source = Some(source(3));
        let (right, wrong) = outage(scene, seconds, healthy_invocations).await;
        assert!(right * 100 >= LETTERS * 80 && wrong * 100 <= LETTERS * 2);
    }
}

#[tokio::test(start_paused = true)]
async fn crowded_or_unconfirmed_failures_are_left_unexplained_rather_than_guessed() {
    for (source, seconds) in
        [(Some(source(3)), 100), (Some(source(3)), 300), (Some(source(1)), 900), (None, 900)]
    {
        let mut scene = Scene::new();
        scene.source = source;
        let (right, wrong) = outage(scene, seconds, 300).await;
        assert!(right > 0 && wrong * 100 <= LETTERS * 2);
    }
}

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
    let letters = [Wanted { archived_at: crate::scene::at(300), ..letter }];
    assert_eq!(told(&scene.search(&letters).await), ["nothing"]);
}
