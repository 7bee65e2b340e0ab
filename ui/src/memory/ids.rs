//! Ids that cannot be guessed, and that say nothing of what they name.

pub fn random_id() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has random numbers, or TLS could not work");
    hex::encode(bytes)
}
