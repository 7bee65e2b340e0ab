//! Any letter, from its envelopes to its ticket. The first line is an error, and the rest the body.
#![no_main]

use dlo_model::{
    examples::{self, NOW},
    mask::{Disclosure, Masker},
    wording::Renderer,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (error, body) = text.split_once('\n').unwrap_or(("", text));
    let mut ledger = examples::ledger(&[]);
    let id =
        examples::sweep(&mut ledger, &[examples::letter_with(body, &[("error", error)])], NOW)[0];
    let logged = dlo_model::diagnosis::from_log_line(error).unwrap_or_default();
    let found = (examples::letter(body), examples::finding(&logged));
    examples::sweep_with_log(&mut ledger, &[found], NOW);
    let masker = Masker { disclosure: Disclosure::Masked, ..Masker::default() };
    let ticket = Renderer { masker: &masker, bucket: "b", now: NOW }
        .incident_view(&ledger, id)
        .unwrap()
        .ticket();
    assert!(!ticket.title.as_str().contains(char::is_control));
    // A ledger that cannot be read back would stop every later sweep.
    let stored = serde_json::to_string(&ledger.counts).unwrap();
    serde_json::from_str::<dlo_model::ledger::Counts>(&stored).map(drop).unwrap();
    let stored = serde_json::to_string(&ledger.details.descriptions[&id]).unwrap();
    serde_json::from_str::<dlo_model::ledger::Description>(&stored).map(drop).unwrap();
});
