//! Finding a letter in any queue, by its id or by some text in it.

use std::sync::Arc;

use askama::Template;
use axum::{extract::State, response::Redirect};
use axum_extra::extract::{Form, Query};
use dlo_frontend::{begin, words};
use dlo_operations::{Phrase, placed, trace::Trace};
use dlo_redrive::Observer;
use serde::Deserialize;

use super::places::{self, Labelled};
use crate::{
    address::QueueAddress,
    app::App,
    forms::SearchForm,
    problem::Problem,
    screen::{Screen, Section},
    views::{Badge, Prose, StoryView},
};

/// As `dlo trace` has it by default.
const STORIES_TOLD: usize = 20;

#[derive(Deserialize)]
pub struct Params {
    search: Option<String>,
}

#[derive(Default, Template)]
#[template(path = "trace.html")]
struct Page {
    text: String,
    failures: Vec<Prose>,
    gaps: Vec<Prose>,
    letters: Vec<Found>,
    /// What else matched, and what was searched.
    conclusion: Vec<String>,
}

struct Found {
    address: String,
    message_id: String,
    queue: String,
    badge: Badge,
    story: StoryView,
}

pub async fn search(State(app): State<Arc<App>>, Form(form): Form<SearchForm>) -> Redirect {
    Redirect::to(&format!("/trace?search={}", app.searches.keep(form)))
}

pub async fn show(
    State(app): State<Arc<App>>,
    Query(params): Query<Params>,
) -> Result<Screen, Problem> {
    let form = params.search.map(|id| app.searches.get(&id)).transpose()?.unwrap_or_default();
    let page = match form.phrase()? {
        Some(phrase) => Page { text: form.text, ..find(&app, &phrase).await? },
        None => Page::default(),
    };
    Ok(Screen::new("Find a letter", &page).in_section(Section::Trace))
}

async fn find(app: &App, phrase: &Phrase) -> Result<Page, Problem> {
    let (deadline, only) = (begin(), app.only_queue());
    let answers = app
        .ask_each_place(|connection| async move {
            let (viewer, observer): (_, Observer) =
                (connection.viewer(deadline).await?, Arc::new(drop));
            let renderer = connection.renderer(deadline.now());
            Ok(viewer.trace(phrase, only, STORIES_TOLD, renderer, &observer).await?)
        })
        .await;
    let mut letters = Vec::new();
    for (place, trace) in &answers.found {
        letters.extend(trace.letters.iter().rev().map(|story| Found {
            address:
                QueueAddress::new(place, story.queue_arn.name()).letter_by_id(&story.message_id),
            message_id: story.message_id.clone(),
            queue: placed(app.label(place).as_deref(), story.queue_arn.name()),
            badge: Badge::of_status(story.status),
            story: StoryView::new(story),
        }));
    }
    let Labelled { found, failures } = places::labelled(app, answers)?;
    let trace = Trace::combine(found);
    Ok(Page {
        text: String::new(),
        gaps: Prose::all(trace.searched.iter().flat_map(words::trace::gaps)),
        conclusion: words::trace::conclusion(&trace),
        failures: Prose::all(failures),
        letters,
    })
}
