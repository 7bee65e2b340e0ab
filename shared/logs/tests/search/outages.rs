//! Outages of many shapes, in a Lambda handler that logs no id. Each has three causes at random.

use std::ops::Range;

use dlo_fake::FLOOD_CAUSES;
use dlo_logs::{LambdaConsumer, Wanted};

use crate::scene::{Scene, VISIBILITY_MS, lambda, source, thrown};

const LETTERS: usize = 300;
const COLD_START_MS: Range<i64> = 300..2_000;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Trait {
    /// One start in a hundred is cold, unless this says how many.
    Cold(u8),
    /// An invocation begins 5 to 40 ms after its receive, unless this says when.
    Delay(i64, i64),
    /// A retry is up to 800 ms late, unless this says how late.
    Drift(i64),
    /// There are three, unless this says how many.
    Attempts(u32),
    EvenlySpaced,
    BatchesOfFive,
    UnknownSource,
    UnknownConsumer,
    /// This percentage of the letters fail in invocations that succeed, and as many others fail.
    PartialFailures(u8),
    /// A delay is doubled for one start in four, again for one in sixteen, and so on.
    LongTail,
    /// Only so many of the letters are asked about.
    Asked(usize),
}
use Trait::{
    Asked, Attempts, BatchesOfFive, Cold, Delay, Drift, EvenlySpaced, LongTail, PartialFailures,
    UnknownConsumer, UnknownSource,
};

/// Returns each letter with its cause.
fn write_outage(scene: &mut Scene, seconds: i64, traits: &[Trait]) -> Vec<(Wanted, &'static str)> {
    let (mut cold, mut delay, mut drift, mut attempts, mut batch) = (1, 5..=40, 800, 3, 1);
    let (mut partial, mut asked) = (0, LETTERS);
    for it in traits {
        match *it {
            Cold(percent) => cold = percent,
            Delay(from, to) => delay = from..=to,
            Drift(most) => drift = most,
            Attempts(count) => attempts = count,
            BatchesOfFive => batch = 5,
            PartialFailures(percent) => partial = percent,
            Asked(count) => asked = count,
            EvenlySpaced | UnknownSource | UnknownConsumer | LongTail => {}
        }
    }
    scene.source = Some(source(attempts));
    let mut letters = Vec::new();
    let batches = i64::try_from(LETTERS / batch).expect("a small number");
    for number in 0..batches {
        let (even, random) =
            (number * seconds * 1_000 / batches, scene.random.i64(0..seconds * 1_000));
        let mut received = if traits.contains(&EvenlySpaced) { even } else { random };
        let is_partial = partial > 0 && scene.random.u8(..100) < partial;
        let cause = if is_partial { "not logged" } else { FLOOD_CAUSES[scene.random.usize(..3)] };
        letters.extend((0..batch).map(|_| (scene.letter(received), cause)));
        for _ in 0..attempts {
            let mut start = received + scene.random.i64(delay.clone());
            while traits.contains(&LongTail) && scene.random.u8(..4) == 0 {
                start += start - received;
            }
            if scene.random.u8(..100) < cold {
                start += scene.random.i64(COLD_START_MS);
            }
            let work = scene.random.i64(2..1_500);
            if is_partial {
                scene.invoke(start, &[]);
                let other = start + scene.random.i64(-5_000..5_000);
                scene.invoke(other, &[(work, &thrown("OSError: unrelated"))]);
            } else {
                scene.invoke(start, &[(work, &thrown(cause))]);
            }
            received += VISIBILITY_MS + scene.random.i64(0..=drift);
        }
    }
    let healthy_per_second = (1_000 / seconds).clamp(5, 20);
    for _ in 0..seconds * healthy_per_second {
        let millisecond = scene.random.i64(0..seconds * 1_000);
        scene.succeed_quietly(millisecond);
    }
    letters.truncate(asked);
    letters
}

/// Each outage has its length in seconds, and the percentage of letters that must get their cause.
async fn check(outages: &[(i64, &[Trait], usize)]) {
    let mut short = Vec::new();
    for &(seconds, traits, percent) in outages {
        let mut scene = Scene::new();
        let (letters, causes): (Vec<_>, Vec<_>) =
            write_outage(&mut scene, seconds, traits).into_iter().unzip();
        let reports_item_failures = traits.iter().any(|it| matches!(it, PartialFailures(_)));
        let consumer = LambdaConsumer { reports_item_failures, ..lambda() };
        scene.consumer = Some(consumer).filter(|_| !traits.contains(&UnknownConsumer));
        scene.source.take_if(|_| traits.contains(&UnknownSource));

        let findings = scene.sweep_thrice(&letters).await;
        let found =
            findings.iter().zip(causes).filter_map(|(it, cause)| Some((it.as_ref()?, cause)));
        let (right, wrong): (Vec<_>, Vec<_>) =
            found.partition(|(it, cause)| it.error.text == *cause);
        let (right, wrong, calls) = (right.len(), wrong.len(), scene.calls());
        println!("{seconds:4} s {traits:?}: {right} right, {wrong} wrong, {calls} calls");
        let most_wrong =
            if traits.contains(&PartialFailures(100)) { 0 } else { letters.len() * 2 / 100 };
        if right * 100 < letters.len() * percent || wrong > most_wrong {
            short.push((seconds, traits));
        }
    }
    assert!(short.is_empty(), "{short:?}");
}

#[tokio::test(start_paused = true)]
async fn most_letters_get_their_probable_cause() {
    check(&[
        (300, &[], 80),
        (300, &[LongTail], 80),
        (100, &[], 80),
        (100, &[Drift(20)], 80),
        (100, &[Attempts(1)], 80),
        (100, &[Attempts(2)], 80),
        (150, &[Attempts(5)], 80),
        (100, &[Delay(305, 340)], 80),
        (100, &[Delay(-295, -260)], 80),
        (30, &[BatchesOfFive], 80),
        (300, &[Cold(10)], 80),
        (150, &[UnknownSource], 80),
        (150, &[UnknownConsumer], 80),
        (150, &[UnknownSource, UnknownConsumer], 80),
        (300, &[EvenlySpaced, Delay(20, 20), Drift(0), Cold(0)], 80),
        (30, &[EvenlySpaced, Delay(20, 20), Drift(0), Cold(0)], 80),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn looser_delays_tell_as_much_while_failures_are_fewer() {
    check(&[
        (900, &[Delay(5, 80), Cold(5)], 80),
        (900, &[Delay(5, 80), Cold(5), Attempts(1)], 80),
        (900, &[Delay(5, 80), Cold(5), UnknownSource], 80),
        (300, &[Delay(5, 80), Cold(5)], 80),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn what_time_cannot_tell_is_left_unexplained_rather_than_guessed() {
    check(&[
        (30, &[], 65),
        (100, &[Delay(5, 80), Cold(5)], 0),
        (100, &[Cold(30)], 0),
        (100, &[Delay(5, 900)], 0),
        (60, &[EvenlySpaced, Delay(420, 420), Drift(0), Cold(0)], 0),
        (60, &[EvenlySpaced, Cold(5), Drift(0)], 0),
        (100, &[PartialFailures(100)], 0),
        (100, &[PartialFailures(10), UnknownConsumer], 0),
        (100, &[LongTail], 0),
        (100, &[Asked(50)], 0),
        (100, &[PartialFailures(100), UnknownConsumer, Delay(305, 340), Attempts(1)], 0),
    ])
    .await;
}
