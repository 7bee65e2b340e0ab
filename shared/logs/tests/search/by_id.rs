//! Which attempt counts, where it is looked for, and what may be sent to Logs.

use dlo_logs::{LogContents, Wanted};
use jiff::Timestamp;

use crate::scene::{GROUP, Scene, VISIBILITY_MS, at, thrown, told};

const BY_ID: &str = "Own by Id: KeyError: 'total'";

fn attempt(scene: &mut Scene, id: &str, start_ms: i64, error: &str) {
    scene.invoke(start_ms, &[(1, &format!("processing message {id}")), (9, &thrown(error))]);
}

/// A log that is read whole, and one that has to be filtered.
fn quiet_and_busy() -> [Scene; 2] {
    [Scene::new(), Scene::busy()]
}

#[tokio::test(start_paused = true)]
async fn the_last_attempt_counts_whether_it_is_early_on_time_or_late() {
    for mut scene in quiet_and_busy() {
        let mut letters = Vec::new();
        for (received, retry_ms) in [(0, 4_000), (1_000, VISIBILITY_MS + 40), (2_000, 55_000)] {
            let letter = scene.letter(received);
            attempt(&mut scene, &letter.message_id, received + 20, "TimeoutError: slow");
            attempt(&mut scene, &letter.message_id, received + retry_ms, "KeyError: 'total'");
            letters.push(letter);
        }
        assert_eq!(told(&scene.search(&letters).await), [BY_ID; 3]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_small_window_is_read_in_one_call_with_no_pattern() {
    let mut scene = Scene::new();
    scene.cloud.world().logs.faults.empty_page = 0.0;
    let letters = [scene.letter(0), scene.letter(200_000)];
    attempt(&mut scene, &letters[0].message_id, VISIBILITY_MS, "KeyError: 'total'");
    let searched = scene.search(&letters).await;
    assert_eq!(told(&searched), [BY_ID, "nothing"]);
    assert_eq!(searched.error_types, [("KeyError".to_owned(), 1)].into());
    assert_eq!(scene.calls(), 1);
    assert!(scene.cloud.world().logs.patterns.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_long_invocation_is_read_from_its_start_to_its_end() {
    for mut scene in quiet_and_busy() {
        let letters = [scene.letter(0)];
        let begun = format!("processing message {}", letters[0].message_id);
        scene.invoke(VISIBILITY_MS, &[(5_000, &begun), (20_000, &thrown("KeyError: 'total'"))]);
        assert_eq!(told(&scene.search(&letters).await), [BY_ID]);
    }
}

#[tokio::test(start_paused = true)]
async fn finds_letters_whose_times_or_source_say_little() {
    for mut scene in quiet_and_busy() {
        let letter = scene.letter(0);
        attempt(&mut scene, &letter.message_id, VISIBILITY_MS, "KeyError: 'total'");
        let (sent_at, first_received_at) = (at(2 * VISIBILITY_MS), Some(letter.archived_at));
        let moved = Wanted { sent_at, first_received_at, is_fifo: true, ..letter.clone() };
        assert_eq!(told(&scene.search(&[moved]).await), [BY_ID]);
        scene.source = None;
        let undated = Wanted { first_received_at: None, ..letter };
        assert_eq!(told(&scene.search(&[undated]).await), [BY_ID]);
    }
}

#[tokio::test(start_paused = true)]
async fn only_plain_message_and_job_ids_go_into_a_filter() {
    let mut scene = Scene::busy();
    let ids = |ids: &[&str]| ids.iter().map(|&id| id.to_owned()).collect();
    let letters = [
        Wanted { job_id: Some("job-0123456789".to_owned()), ..scene.letter(0) },
        Wanted {
            payload_ids: ids(&["order-private-1", "customer-private"]),
            ..scene.letter(3_000)
        },
        Wanted {
            job_id: Some("private\" ?\"e".to_owned()),
            payload_ids: ids(&["customer-private"]),
            ..scene.letter(6_000)
        },
    ];
    attempt(&mut scene, "job-0123456789", VISIBILITY_MS, "KeyError: 'total'");
    scene.invoke(50_000, &[(5, &thrown("LookupError: no order-private-1"))]);
    scene.invoke(55_000, &[(5, &thrown("LookupError: no customer-private"))]);
    let expected = [BY_ID, "Own by PayloadId: LookupError: no order-private-1", "nothing"];
    assert_eq!(told(&scene.search(&letters).await), expected);
    let patterns = scene.cloud.world().logs.patterns.concat();
    assert!(patterns.contains("job-0123456789") && !patterns.contains("private"));
}

#[tokio::test(start_paused = true)]
async fn an_invocation_whose_end_has_not_arrived_is_unfinished() {
    for mut scene in quiet_and_busy() {
        let letters = [scene.letter(0)];
        scene.put("late", VISIBILITY_MS, "START RequestId: 7 Version: $LATEST");
        scene.put("late", VISIBILITY_MS, &format!("processing message {}", letters[0].message_id));
        let arrives_at = scene.cloud.now() + jiff::SignedDuration::from_mins(2);
        for text in [&thrown("KeyError: 'total'"), "REPORT RequestId: 7"] {
            scene.cloud.world().logs.group(GROUP).put_late(
                "late",
                at(VISIBILITY_MS + 9),
                text,
                arrives_at,
            );
        }
        assert_eq!(told(&scene.search(&letters).await), ["unfinished"]);
        tokio::time::sleep(std::time::Duration::from_mins(2)).await;
        assert_eq!(told(&scene.search(&letters).await), [BY_ID]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_log_has_no_errors_only_when_all_of_the_window_was_searched() {
    for mut scene in quiet_and_busy() {
        let letters = [scene.letter(0)];
        let searched = scene.search_with(&letters, &mut scene.budget(0)).await;
        assert_eq!(told(&searched), ["unfinished"]);
        assert_eq!(searched.log_contents, LogContents::NotKnown);

        let searched = scene.search(&letters).await;
        assert_eq!(told(&searched), ["nothing"]);
        assert_eq!(searched.log_contents, LogContents::NoErrors);

        scene.invoke(70_000, &[(5, &thrown("OSError: disk full"))]);
        let searched = scene.search(&letters).await;
        assert_eq!(searched.log_contents, LogContents::Errors);
        assert_eq!(searched.error_types, [("OSError".to_owned(), 1)].into());
    }
}

#[tokio::test(start_paused = true)]
async fn takes_any_times_that_a_letter_claims() {
    let mut scene = Scene::busy();
    let times = [Timestamp::MIN, Timestamp::UNIX_EPOCH, at(0), Timestamp::MAX];
    let mut letters = Vec::new();
    for sent_at in times {
        for first in times {
            letters.push(Wanted { sent_at, first_received_at: Some(first), ..scene.letter(0) });
        }
    }
    let searched = scene.search(&letters).await;
    assert_eq!((searched.lookups.len(), searched.trouble), (letters.len(), None));
}
