//! What a mute does, in words.

use dlo_model::human;

/// `per_hour` is the incident's busiest hour so far.
pub fn exception(per_hour: u64) -> String {
    let surge = human::count(per_hour.max(1) * 10, "letter");
    format!("Chat still hears if it reaches {surge} in an hour.")
}
