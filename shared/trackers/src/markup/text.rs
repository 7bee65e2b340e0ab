//! A document as the body of a ticket, in a markup that is text.

use dlo_model::document::{Document, Markup};

use crate::Body;

/// The most of `document` that fits in `max_bytes`.
pub fn text<M: Markup>(document: &Document, max_bytes: usize) -> Body {
    let fitted = document.fitted(|it| M::blocks(&it.blocks).len() <= max_bytes);
    Body::of_text(&M::blocks(&fitted.blocks))
}
