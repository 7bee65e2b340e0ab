//! One letter: its payload, its raw body, its attributes and its story. Nothing is masked.

use askama::Template;
use axum::extract::Path;
use axum_extra::extract::Query;
use dlo_frontend::words::inert;
use dlo_model::{
    Attribute, AttributeValue, Record,
    diagnosis::{Contents, Payload},
    ledger::{IndexEntry, SegmentName, Status},
};
use dlo_operations::trace::TracedLetter;
use jiff::Timestamp;
use serde::Deserialize;

use crate::{
    problem::Problem,
    screen::Screen,
    source::{Id, Source},
    views::{Badge, Excerpt, Extent, Prose, StoryView, exact_time, readable_json},
};

#[derive(Deserialize)]
pub struct Params {
    segment: Option<SegmentName>,
    whole: Option<String>,
}

#[derive(Template)]
#[template(path = "letter.html")]
struct Page<'a> {
    source: &'a Source,
    entry: &'a IndexEntry,
    badge: Badge,
    sent: String,
    story: StoryView,
    problems: Vec<Prose>,
    /// Nothing, if it has been erased or the archive has lost it.
    contents: Option<Parts>,
}

struct Parts {
    envelopes: String,
    form: &'static str,
    /// Nothing, if it is held elsewhere or is past a limit.
    payload: Option<Excerpt>,
    body: Excerpt,
    error: Option<Excerpt>,
    /// Each with its name and its type.
    attributes: Vec<(String, String, Excerpt)>,
    system_attributes: Vec<(String, String)>,
}

pub async fn show(
    source: Source,
    Path(Id { id }): Path<Id>,
    Query(params): Query<Params>,
) -> Result<Screen, Problem> {
    let TracedLetter { entry, record, story, problems } = params.find(&source, &id).await?;
    let extent = if params.whole.is_some() { Extent::Whole } else { Extent::Start };
    let page = Page {
        source: &source,
        entry: &entry,
        badge: Badge::of_status(entry.status),
        sent: exact_time(entry.sent_at),
        story: StoryView::new(&story),
        problems: Prose::all(problems),
        contents: record.map(|record| Parts::of(&record, extent)),
    };
    Ok(Screen::new(format!("Letter {}", entry.message_id), &page))
}

impl Params {
    pub async fn find(&self, source: &Source, id: &str) -> Result<TracedLetter, Problem> {
        let (queue, segment) = (&source.address.queue, self.segment.as_ref());
        Ok(Box::pin(source.viewer.letter(queue, id, segment, source.renderer())).await?)
    }

    /// For a page that is of no use without the letter's text.
    pub async fn find_record(
        &self,
        source: &Source,
        id: &str,
    ) -> Result<(IndexEntry, Record<'static>), Problem> {
        let TracedLetter { entry, record, .. } = self.find(source, id).await?;
        let why =
            "The letter has been erased, or the archive has lost it. Its own page says which.";
        Ok((entry, record.ok_or_else(|| Problem::not_found(why))?))
    }
}

impl Page<'_> {
    fn link(&self, part: &str) -> String {
        self.source.address.letter(self.entry, part)
    }

    fn may_act(&self) -> bool {
        self.source.may_act() && self.entry.status == Status::Open
    }
}

impl Parts {
    fn of(record: &Record<'_>, extent: Extent) -> Self {
        let contents = Contents::of(&record.letter());
        let attribute = |Attribute { name, data_type, value }: &Attribute| {
            let value = match value {
                AttributeValue::Text(text) => Excerpt::of_text(text, extent),
                AttributeValue::Binary(bytes) => Excerpt::of_bytes(bytes, extent),
            };
            (inert(name), inert(data_type), value)
        };
        let system = record.system_attributes.iter();
        Self {
            envelopes: contents.envelopes.join(", then "),
            form: contents.form.describe(),
            payload: match &contents.payload {
                Payload::Json(json) => Some(Excerpt::of_text(&readable_json(json), extent)),
                Payload::Text(text) => Some(Excerpt::of_text(text, extent)),
                Payload::Binary(bytes) => Some(Excerpt::of_bytes(bytes, extent)),
                Payload::Unopened => None,
            },
            body: Excerpt::of_text(&record.body, extent),
            error: record.error.as_ref().map(|error| Excerpt::of_text(error, extent)),
            attributes: record.message_attributes.iter().map(attribute).collect(),
            system_attributes: system
                .map(|(name, value)| (inert(name), system_value(name, value)))
                .collect(),
        }
    }
}

/// SQS gives its times in milliseconds, which nobody can read.
fn system_value(name: &str, value: &str) -> String {
    let milliseconds = value.parse().ok().filter(|_| name.ends_with("Timestamp"));
    match milliseconds.and_then(|it| Timestamp::from_millisecond(it).ok()) {
        Some(at) => format!("{value} ({})", exact_time(at)),
        None => inert(value),
    }
}
