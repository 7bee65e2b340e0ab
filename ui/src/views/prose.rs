//! A sentence that was written for the terminal, with its `literals` set apart.

use dlo_frontend::words::inert;

pub struct Prose(pub Vec<Words>);

pub enum Words {
    Plain(String),
    Literal(String),
}

impl Prose {
    /// The terminal's messages follow `error:`, and here they stand alone, so it gets a capital.
    pub fn new(text: &str) -> Self {
        let mut text = text.to_owned();
        let first_word = text.split([' ', ',']).next().unwrap_or_default();
        let is_name = first_word == "dlo" || !first_word.bytes().all(|it| it.is_ascii_lowercase());
        if let Some(initial) = text.get_mut(..1).filter(|_| !is_name) {
            initial.make_ascii_uppercase();
        }
        Self::verbatim(&text)
    }

    /// For a sentence that may begin with a person's name.
    pub fn verbatim(text: &str) -> Self {
        let text = text.lines().map(inert).collect::<Vec<_>>().join(" ");
        let words = text.split('`').enumerate().map(|(at, part)| match at % 2 {
            0 => Words::Plain(part.to_owned()),
            _ => Words::Literal(part.to_owned()),
        });
        Self(words.collect())
    }

    pub fn all(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Self> {
        texts.into_iter().map(|text| Self::new(text.as_ref())).collect()
    }
}
