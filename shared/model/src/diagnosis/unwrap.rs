//! Opening a letter's envelopes, from the outside in.

use std::mem;

use serde_json::Value;

use super::{
    Form, Selector, binary,
    body::{BASE64, Body, Decoder, INFLATED_MAX_BYTES},
    envelopes::{self, Attributes, Inside, usual, xml},
    findings::{Findings, Rank},
    json::LETTER_MAX_NODES,
    reading::Reading,
};
use crate::Letter;

const MAX_LAYERS: usize = 12;

/// The owner's selectors, which are tried on every layer.
#[derive(Clone, Copy, Default)]
pub struct Configured<'s> {
    pub kind_at: &'s [Selector],
    pub error_at: &'s [Selector],
}

pub struct Unwrapped<'l> {
    pub found: Findings,
    /// The payload inside the last envelope.
    pub body: Body<'l>,
    /// What version 1 had read when it stopped.
    pub released: Reading,
    /// How many of the envelopes version 1 knew.
    pub released_layers: usize,
}

/// Reads as far as version 1 did, and goes on from there. Nothing is parsed twice.
pub fn unwrap<'l>(letter: &'l Letter, configured: Configured<'_>) -> Unwrapped<'l> {
    let mut layers = Layers {
        found: Findings::default(),
        configured,
        inflatable_bytes: INFLATED_MAX_BYTES,
        parsable_nodes: LETTER_MAX_NODES,
    };
    layers.found.trace(letter.system_attribute("AWSTraceHeader"));
    layers.read_attributes(&Attributes::of_letter(letter));

    let body = layers.decoder().text(letter.body.as_str().into());
    let body = layers.open_released(body);
    layers.read_payload(&body);
    let released = mem::take(&mut layers.found.released);
    let released_layers = layers.found.envelopes.len();

    let body = layers.open_added(body);
    Unwrapped { found: layers.found, body, released, released_layers }
}

struct Layers<'s> {
    found: Findings,
    configured: Configured<'s>,
    inflatable_bytes: u64,
    parsable_nodes: usize,
}

impl Layers<'_> {
    fn decoder(&mut self) -> Decoder<'_> {
        Decoder {
            envelopes: &mut self.found.envelopes,
            inflatable_bytes: &mut self.inflatable_bytes,
            parsable_nodes: &mut self.parsable_nodes,
        }
    }

    fn read_attributes(&mut self, attributes: &Attributes<'_>) {
        self.read_configured(|selector| selector.in_attributes(attributes));
        envelopes::read_attributes(attributes, &mut self.found);
    }

    fn open_released<'l>(&mut self, mut body: Body<'l>) -> Body<'l> {
        for _ in 0..MAX_LAYERS {
            let Body::Json(json) = &mut body else { return body };
            let inside = self.open(json);
            let Some(inner) = inside.and_then(|inside| self.enter(inside)) else { return body };
            body = inner;
        }
        Body::Unreadable(Form::Opaque)
    }

    /// Version 1 took each of these envelopes for the payload, so they are tried where it stopped.
    fn open_added<'l>(&mut self, mut body: Body<'l>) -> Body<'l> {
        if let Body::Json(json) = &mut body
            && let Some(inside) = envelopes::open_added(json, &mut self.found)
            && let Some(inner) = self.enter(inside)
        {
            body = self.open_released(inner);
            self.read_payload(&body);
        }
        let Body::Text(form, text) = body else { return body };
        if let Some(bytes) = binary::of_short_base64(&text) {
            self.found.envelopes.push(BASE64);
            return Body::Binary(bytes);
        }
        if binary::passes_for_text(form, &text) {
            return Body::Binary(text.into_owned().into_bytes());
        }
        let form = envelopes::read_text(form, &text, &mut self.found);
        Body::Text(form, text)
    }

    fn open(&mut self, json: &mut Value) -> Option<Inside> {
        self.read_configured(|selector| selector.in_json(json));
        envelopes::open(json, &mut self.found)
    }

    /// `None` if the envelope is itself the payload.
    fn enter(&mut self, inside: Inside) -> Option<Body<'static>> {
        Some(match inside {
            Inside::Itself => return None,
            Inside::Json(json) => Body::Json(json),
            Inside::Text(text) => self.decoder().text(text.into()),
            Inside::Base64(text) => self.decoder().base64(text),
            Inside::Message { text, attributes } => {
                self.read_attributes(&Attributes::of_json(&attributes));
                self.decoder().text(text.into())
            }
            Inside::Unreadable(form) => Body::Unreadable(form),
        })
    }

    fn read_configured(&mut self, select: impl Fn(&Selector) -> Option<String>) {
        self.found
            .kind(Rank::Configured, self.configured.kind_at.iter().find_map(&select).as_deref());
        self.found.error(
            Rank::Configured,
            None,
            self.configured.error_at.iter().find_map(&select).as_deref(),
        );
    }

    fn read_payload(&mut self, body: &Body<'_>) {
        match body {
            Body::Json(json) => usual::read_json(json, &mut self.found),
            Body::Text(Form::Xml, text) => xml::read_as_released(text, &mut self.found),
            Body::Text(..) | Body::Binary(_) | Body::Unreadable(_) => {}
        }
    }
}
