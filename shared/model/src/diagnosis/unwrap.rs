//! Opening a letter's envelopes, from the outside in.

use serde_json::Value;

use super::{
    Form, Selector,
    body::{Body, Decoder, INFLATED_MAX_BYTES},
    envelopes::{self, Attributes, Inside, usual},
    findings::{Findings, Rank},
    json::LETTER_MAX_NODES,
};
use crate::Letter;

const MAX_LAYERS: usize = 12;

/// The owner's selectors, which are tried on every layer.
#[derive(Clone, Copy, Default)]
pub struct Configured<'s> {
    pub kind_at: &'s [Selector],
    pub error_at: &'s [Selector],
}

/// What the envelopes say, and the payload inside the last of them.
pub fn unwrap<'l>(letter: &'l Letter, configured: Configured<'_>) -> (Findings, Body<'l>) {
    let mut layers = Layers {
        found: Findings::default(),
        configured,
        inflatable_bytes: INFLATED_MAX_BYTES,
        parsable_nodes: LETTER_MAX_NODES,
    };
    layers.found.trace(letter.system_attribute("AWSTraceHeader"));
    layers.read_attributes(&Attributes::of_letter(letter));

    let mut body = layers.decoder().text(letter.body.as_str().into());
    for _ in 0..MAX_LAYERS {
        let Body::Json(json) = &mut body else { return layers.finish(body) };
        body = match layers.open(json) {
            None | Some(Inside::Itself) => return layers.finish(body),
            Some(Inside::Json(json)) => Body::Json(json),
            Some(Inside::Text(text)) => layers.decoder().text(text.into()),
            Some(Inside::Base64(text)) => layers.decoder().base64(text),
            Some(Inside::Message { text, attributes }) => {
                layers.read_attributes(&Attributes::of_json(&attributes));
                layers.decoder().text(text.into())
            }
            Some(Inside::Unreadable(form)) => Body::Unreadable(form),
        };
    }
    layers.finish(Body::Unreadable(Form::Opaque))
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

    fn open(&mut self, json: &mut Value) -> Option<Inside> {
        self.read_configured(|selector| selector.in_json(json));
        envelopes::open(json, &mut self.found)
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

    fn finish(mut self, body: Body<'_>) -> (Findings, Body<'_>) {
        match &body {
            Body::Json(json) => usual::read_json(json, &mut self.found),
            Body::Text(Form::Xml, xml) => usual::read_xml(xml, &mut self.found),
            Body::Text(..) | Body::Unreadable(_) => {}
        }
        (self.found, body)
    }
}
