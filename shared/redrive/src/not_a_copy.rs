//! Why copies would be a redrive that nothing records.

#[derive(Debug, thiserror::Error)]
pub enum NotACopy {
    #[error("--copy sends only to a queue; name a scratch queue with --to")]
    NoQueue,
    #[error(
        "`{0}` dead-letters into this queue, so a copy that fails would come back as a new letter; choose a scratch queue, or leave --copy out to redrive"
    )]
    LeadsBack(String),
    #[error(
        "letter {letter} came from `{queue}`, so its copy would be processed while it stays open; choose a scratch queue, or leave --copy out to redrive"
    )]
    OwnSource { letter: String, queue: String },
}
