//! When Logs refuses, and when the budget ends.

use std::time::Duration;

use dlo_fake::Access;
use dlo_logs::{Budget, LogContents, Trouble, Wanted};

use crate::scene::{CALLS, GROUP, Scene, VISIBILITY_MS, thrown, told};

const FOUND: &str = "Own by Id: KeyError: 'total'";

/// Letters far enough apart in a busy log that each needs calls of its own.
fn scattered(count: i64) -> (Scene, Vec<Wanted>) {
    let mut scene = Scene::busy();
    let letters: Vec<_> = (0..count).map(|number| scene.letter(number * 25_000)).collect();
    for (number, letter) in (0..).zip(&letters) {
        let begun = format!("processing message {}", letter.message_id);
        scene.invoke(
            number * 25_000 + VISIBILITY_MS,
            &[(1, &begun), (9, &thrown("KeyError: 'total'"))],
        );
    }
    (scene, letters)
}

#[tokio::test(start_paused = true)]
async fn each_refusal_is_named_and_ends_the_search() {
    let unavailable = Trouble::Failed("ServiceUnavailableException".to_owned());
    for (trouble, calls) in [
        (Trouble::Denied, 1),
        (Trouble::Missing, 1),
        (Trouble::InfrequentAccess, 1),
        (Trouble::Throttled, 9),
        (unavailable, 3),
    ] {
        let (scene, letters) = scattered(3);
        {
            let logs = &mut scene.cloud.world().logs;
            match trouble {
                Trouble::Denied => logs.group(GROUP).access = Access::Denied,
                Trouble::Missing => logs.groups.clear(),
                Trouble::InfrequentAccess => logs.group(GROUP).access = Access::InfrequentAccess,
                Trouble::Throttled => logs.faults.calls_per_second = 0,
                Trouble::Failed(_) => logs.faults.unavailable = 1.0,
            }
        }
        let searched = scene.search(&letters).await;
        assert_eq!(told(&searched), ["unfinished"; 3]);
        assert_eq!(searched.log_contents, LogContents::NotKnown);
        assert_eq!((searched.trouble, scene.calls()), (Some(trouble), calls));
    }
}

#[tokio::test(start_paused = true)]
async fn keeps_within_five_calls_a_second() {
    let calls_with_quota = async |calls_per_second| {
        let (scene, letters) = scattered(20);
        scene.cloud.world().logs.faults.latency_ms = 0;
        scene.cloud.world().logs.faults.calls_per_second = calls_per_second;
        assert_eq!(told(&scene.search(&letters).await), [FOUND; 20]);
        scene.calls()
    };
    assert_eq!(calls_with_quota(5).await, calls_with_quota(1_000).await);
}

#[tokio::test(start_paused = true)]
async fn slows_down_for_a_shared_quota_and_counts_its_retries() {
    let (scene, letters) = scattered(10);
    scene.cloud.world().logs.faults.calls_per_second = 1;
    let mut budget = scene.budget(CALLS);
    let searched = scene.search_with(&letters, &mut budget).await;
    assert_eq!((told(&searched), searched.trouble), (vec![FOUND.to_owned(); 10], None));
    assert_eq!(u64::from(CALLS - budget.calls), scene.calls());
    assert!(scene.calls() < 50, "{}", scene.calls());
}

#[tokio::test(start_paused = true)]
async fn returns_what_it_has_when_the_calls_or_the_time_run_out() {
    for (calls, seconds) in [(20, 65), (CALLS, 6)] {
        let (scene, letters) = scattered(20);
        let (began, allowed) = (scene.cloud.now(), Duration::from_secs(seconds));
        let mut budget = Budget { calls, deadline: scene.budget(0).deadline.at_most(allowed) };
        let mut lookups = told(&scene.search_with(&letters, &mut budget).await);
        lookups.sort();
        lookups.dedup();
        assert_eq!(lookups, [FOUND, "unfinished"]);
        assert!(scene.calls() <= calls.into() && scene.cloud.now() <= began + allowed);
    }
}
