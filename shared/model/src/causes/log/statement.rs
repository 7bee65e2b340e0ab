//! What one entry says about the messages that it names.

use jiff::Timestamp;

use super::{entry::Entry, phrases, prefix::Level, report::Report};

pub struct Statement {
    pub at: Timestamp,
    pub thread: String,
    pub ids: Vec<String>,
    /// Its opening words without their values, which are the same on each attempt.
    pub form: String,
    pub news: News,
}

pub enum News {
    Progress,
    Success,
    /// It failed, and this entry does not say why.
    Failure,
    Error(Report),
}

impl Statement {
    pub fn of(entry: &Entry, ids: Vec<String>) -> Self {
        let message = entry.message();
        let is_loud = entry.prefix.level == Some(Level::Error);
        // With no id, `Done.` is about the message, but `Token refreshed successfully` is not.
        let is_about_a_message = !ids.is_empty() || phrases::is_generic(message);
        let news = match Report::of(entry, &ids) {
            Some(report) => News::Error(report),
            None if is_loud || phrases::tells_of_failure(message) => News::Failure,
            None if phrases::tells_of_success(message) && is_about_a_message => News::Success,
            None => News::Progress,
        };
        let words = phrases::opening(message).split([' ', '=', '[', ']']);
        let form = words.filter(|word| word.chars().all(char::is_alphabetic)).take(4).collect();
        Self { at: entry.at, thread: entry.prefix.thread.clone(), ids, form, news }
    }
}
