//! Searching one queue's letters.

use std::{sync::Arc, time::Duration};

use askama::Template;
use axum::{extract::State, http::StatusCode, response::Redirect};
use axum_extra::extract::{Form, Query};
use dlo_frontend::{failure, words};
use dlo_model::{human, ledger::Status};
use dlo_operations::browse::{self, Browsed, Position, Rest};
use serde::Deserialize;
use strum::VariantNames;

use crate::{
    address::{QueueAddress, encode},
    app::App,
    forms::{SearchForm, parsed},
    problem::Problem,
    screen::Screen,
    source::Source,
    views::{LetterRow, Prose},
};

const LETTERS_PER_PAGE: usize = 50;
const LONGEST_SEARCH: Duration = Duration::from_secs(5);

/// An incident and a status are no letter's text, so a link can name them without a search's id.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Params {
    search: String,
    incident: String,
    status: String,
    before: String,
}

#[derive(Template)]
#[template(path = "letters.html")]
struct Page<'a> {
    source: &'a Source,
    form: SearchForm,
    search_id: String,
    statuses: &'static [&'static str],
    /// Why the form cannot be used as it is.
    mistake: Option<Prose>,
    warnings: Vec<Prose>,
    letters: Vec<LetterRow>,
    /// The address of the first page, on any other.
    newest: Option<String>,
    older: Option<String>,
    /// If the time ran out, how far back the search got.
    searched_to: Option<String>,
}

pub async fn search(
    State(app): State<Arc<App>>,
    address: QueueAddress,
    Form(form): Form<SearchForm>,
) -> Redirect {
    Redirect::to(&format!("{address}/letters?search={}", app.searches.keep(form)))
}

pub async fn show(
    State(app): State<Arc<App>>,
    source: Source,
    Query(params): Query<Params>,
) -> Result<Screen, Problem> {
    let Params { search, incident, status, before } = params;
    let (search_id, form) = if search.is_empty() {
        let form = SearchForm { status, incident, ..SearchForm::default() };
        (app.searches.keep(form.clone()), Ok(form))
    } else {
        let form = app.searches.get(&search);
        (search, form)
    };
    let mut page = Page::empty(&source, form.as_ref().cloned().unwrap_or_default(), search_id);
    let title = format!("Letters of {}", source.address.queue);
    let found = async { find(&source, &form?, &before).await };
    match found.await {
        Ok(browsed) => page.fill(browsed, &before),
        // The form stays, so that what was typed can be corrected.
        Err(error) if failure::is_usage(&error) || failure::is_unknown(&error) => {
            page.mistake = Some(Prose::new(&failure::describe(&error)));
            return Ok(Screen::new(title, &page).with_status(StatusCode::BAD_REQUEST));
        }
        Err(error) => return Err(error.into()),
    }
    Ok(Screen::new(title, &page))
}

async fn find(source: &Source, form: &SearchForm, before: &str) -> anyhow::Result<Browsed> {
    let query = browse::Query {
        filter: form.filter(source.now())?,
        phrase: form.phrase()?,
        before: parsed("The address", before)?,
        limit: LETTERS_PER_PAGE,
        patience: LONGEST_SEARCH,
    };
    Ok(source.viewer.browse(&source.address.queue, query).await?)
}

impl<'a> Page<'a> {
    fn empty(source: &'a Source, form: SearchForm, search_id: String) -> Self {
        Self {
            source,
            form,
            search_id,
            statuses: Status::VARIANTS,
            mistake: None,
            warnings: Vec::new(),
            letters: Vec::new(),
            newest: None,
            older: None,
            searched_to: None,
        }
    }

    fn fill(&mut self, Browsed { letters, rest, losses, unopened }: Browsed, before: &str) {
        let address = &self.source.address;
        let first = format!("{address}/letters?search={}", self.search_id);
        let next =
            |position: &Position| format!("{first}&before={}", encode(&position.to_string()));
        match &rest {
            Rest::None => {}
            Rest::More(position) => self.older = Some(next(position)),
            Rest::Unsearched(position) => {
                let at = position.segment.begun_at().map(|at| human::time(at).to_string());
                (self.older, self.searched_to) =
                    (Some(next(position)), Some(at.unwrap_or_default()));
            }
        }
        let unopened = (unopened > 0).then(|| words::trace::could_not_open(unopened));
        self.warnings = Prose::all(losses.into_iter().chain(unopened));
        self.letters = letters.iter().map(|letter| LetterRow::new(letter, address)).collect();
        self.newest = (!before.is_empty()).then_some(first);
    }

    fn may_choose(&self) -> bool {
        self.source.may_act() && self.letters.iter().any(|letter| letter.is_open)
    }
}
