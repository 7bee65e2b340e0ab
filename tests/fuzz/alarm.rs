//! Anything on the topic, from its JSON to its message.
#![no_main]

use dlo_model::{
    event::Event,
    examples::NOW,
    mask::Masker,
    wording::{Backlog, Renderer},
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let renderer = Renderer { masker: &Masker::default(), bucket: "b", now: NOW };
    let direct = serde_json::from_str(text).ok().and_then(|json| Event::all_in(&json));
    for event in direct.into_iter().flatten().chain([Event::of_body(text)]) {
        let document = match event {
            Event::Alarm(alarm) => renderer.alarm(&alarm, &Backlog::Unreadable),
            Event::Text { subject, body } => renderer.text(subject.as_deref(), &body),
            _ => continue,
        };
        assert!(!document.title.as_str().contains(char::is_control));
    }
});
