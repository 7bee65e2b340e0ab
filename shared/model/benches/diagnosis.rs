//! What diagnosing a 1 KB letter costs, against parsing it into a `serde_json::Value`.
#![expect(clippy::print_stdout, reason = "a benchmark reports")]

use std::{hint::black_box, time::Instant};

use dlo_model::{Letter, diagnosis::Diagnoser, examples};
use serde_json::{Value, json};

const LETTERS: u32 = 5_000;
const ROUNDS: usize = 15;

fn main() {
    let mut random = fastrand::Rng::with_seed(1);
    let orders: Vec<_> = (0..LETTERS).map(|_| examples::order(&mut random).to_string()).collect();
    let error =
        [("ErrorMessage", "Payment 8812 for ana@example.org failed with HTTP 503 after 2.5 s")];
    let in_sns =
        |order| json!({"Type": "Notification", "TopicArn": "arn:aws:sns:r:1:t", "Message": order});
    let kinds: [(&str, Vec<Letter>); 3] = [
        ("plain JSON", orders.iter().map(|it| examples::letter(it)).collect()),
        ("with an error", orders.iter().map(|it| examples::letter_with(it, &error)).collect()),
        ("inside SNS", orders.iter().map(|it| examples::letter(&in_sns(it).to_string())).collect()),
    ];

    let diagnoser = Diagnoser::default();
    let queue = examples::queue();
    println!(
        "Orders of {} bytes on average",
        orders.iter().map(String::len).sum::<usize>() / orders.len()
    );
    let parse = best_micros(|| {
        orders.iter().for_each(|it| drop(black_box(serde_json::from_str::<Value>(it))))
    });
    println!("{:14} {parse:5.1} µs", "parse alone");
    for (name, letters) in kinds {
        let diagnose = best_micros(|| {
            letters.iter().for_each(|it| drop(black_box(diagnoser.diagnose(it, &queue))))
        });
        println!("{name:14} {diagnose:5.1} µs  {:.1} times the parse", diagnose / parse);
    }
}

fn best_micros(round: impl Fn()) -> f64 {
    let timed = |_| {
        let started = Instant::now();
        round();
        started.elapsed()
    };
    (0..ROUNDS).map(timed).min().unwrap_or_default().as_secs_f64() * 1e6 / f64::from(LETTERS)
}
