//! The model through its public interface, in one binary so that it links once.
#![expect(clippy::panic, clippy::unwrap_used, reason = "a test's helper should fail loudly too")]

mod causes;
mod corpus;
mod differences;
mod envelopes;
mod fingerprints;
mod grouping;
mod headlines;
mod kinds;
mod lifecycle;
mod merging;
mod paging;
mod privacy;
mod report;
mod rules;
mod search;
mod secrets;
mod story;
mod wording;

use dlo_model::{
    document::{Block, Document, Markup},
    examples::NOW,
    mask::Masker,
    wording::Renderer,
};

/// Light markup that escapes nothing, for reading a document as a person would.
struct Plain;

impl Markup for Plain {
    const BULLET: &str = "- ";

    fn text(text: &str) -> String {
        text.to_owned()
    }

    fn strong(text: &str) -> String {
        format!("**{text}**")
    }

    fn code(text: &str) -> String {
        format!("`{text}`")
    }

    fn link(text: &str, url: &str) -> String {
        format!("[{text}]({url})")
    }

    fn code_block(text: &str) -> String {
        format!("```\n{text}\n```")
    }

    fn heading(text: &str) -> String {
        format!("### {text}")
    }
}

fn read(Document { title, blocks }: &Document) -> String {
    format!(
        "# {title}\n\n{}",
        blocks.iter().map(|it: &Block| Plain::block(it)).collect::<Vec<_>>().join("\n\n")
    )
}

fn renderer(masker: &Masker) -> Renderer<'_> {
    Renderer { masker, bucket: "shop-archive", now: NOW }
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
