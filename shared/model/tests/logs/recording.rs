//! The files in `tests/logs`.

use std::{collections::HashSet, fs, path::Path};

use dlo_model::causes::log::LogEvent;
use jiff::Timestamp;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Recording {
    #[serde(skip)]
    pub name: String,
    pub letters: Vec<Letter>,
    events: Vec<Event>,
}

#[derive(Deserialize)]
pub struct Letter {
    message_id: String,
    job_id: Option<String>,
    body: String,
    pub first_received_at: i64,
    pub expect: Expectation,
}

#[derive(Deserialize)]
pub struct Expectation {
    pub role: String,
    pub tie: String,
    pub cause: String,
}

#[derive(Deserialize)]
struct Event {
    at: i64,
    text: String,
}

impl Recording {
    pub fn all() -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/logs");
        let paths = fs::read_dir(folder).expect("a folder").map(|it| it.expect("a file").path());
        let mut all: Vec<Self> = paths
            .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
            .map(|path| Self {
                name: path.file_stem().expect("a name").to_string_lossy().into_owned(),
                ..serde_json::from_slice(&fs::read(&path).expect("its bytes")).expect("a recording")
            })
            .collect();
        assert!(!all.is_empty());
        all.sort_by(|first, second| first.name.cmp(&second.name));
        all
    }

    pub fn events(&self) -> Vec<LogEvent> {
        self.events.iter().map(|it| event(it.at, &it.text)).collect()
    }

    pub fn wanted(&self) -> HashSet<&str> {
        self.letters.iter().map(Letter::logged_id).collect()
    }
}

impl Letter {
    pub fn logged_id(&self) -> &str {
        self.job_id.as_ref().unwrap_or(&self.message_id)
    }

    pub fn order_id(&self) -> String {
        let body: serde_json::Value = serde_json::from_str(&self.body).expect("a JSON body");
        body["orderId"].as_str().expect("an order id").to_owned()
    }
}

pub fn event(millisecond: i64, text: &str) -> LogEvent {
    LogEvent {
        at: Timestamp::from_millisecond(millisecond).expect("a time"),
        text: text.to_owned(),
    }
}
