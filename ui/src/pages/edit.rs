//! Editing a letter, to send the edit in its place.

use std::sync::Arc;

use askama::Template;
use axum::{
    body::Bytes,
    extract::{Path, State},
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::Query;
use dlo_frontend::failure::{self, usage};
use dlo_model::{Record, ledger::IndexEntry};
use serde::Deserialize;

use super::letter::Params;
use crate::{
    app::App,
    forms::{EditForm, PlanForm},
    memory::{Edit, Order, Task},
    problem::Problem,
    screen::Screen,
    source::{Id, Source},
    views::Prose,
};

#[derive(Deserialize)]
pub struct Resumed {
    /// The plan whose edit is to be worked on further.
    plan: Option<String>,
}

#[derive(Template)]
#[template(path = "edit.html")]
struct Page<'a> {
    source: &'a Source,
    entry: &'a IndexEntry,
    original: &'a Record<'static>,
    form: &'a EditForm,
    options: PlanForm,
    mistake: Option<Prose>,
}

pub async fn show(
    State(app): State<Arc<App>>,
    source: Source,
    Path(Id { id }): Path<Id>,
    Query(params): Query<Params>,
    Query(Resumed { plan }): Query<Resumed>,
) -> Result<Screen, Problem> {
    let (entry, original) = params.find_record(&source, &id).await?;
    let run = plan.and_then(|id| app.runs.get(&id));
    let edited = run.as_ref().and_then(|run| run.order.edit()).map(|edit| &edit.edited);
    let form =
        EditForm::of(edited.filter(|it| it.message_id == original.message_id).unwrap_or(&original));
    Ok(Page {
        source: &source,
        entry: &entry,
        original: &original,
        form: &form,
        options: PlanForm::default(),
        mistake: None,
    }
    .screen())
}

pub async fn plan(
    State(app): State<Arc<App>>,
    source: Source,
    Path(Id { id }): Path<Id>,
    Query(params): Query<Params>,
    sent: Bytes,
) -> Result<Response, Problem> {
    // The edit and the options of the redrive are one form in the browser.
    let (form, options): (EditForm, PlanForm) = (read_form(&sent)?, read_form(&sent)?);
    let (entry, original) = params.find_record(&source, &id).await?;
    let task = || {
        let edit = Edit { edited: form.apply_to(&original)?, original: original.clone() };
        anyhow::Ok(Task::RedriveEdited {
            edit: Box::new(edit),
            to: options.to()?,
            pace: options.pace()?,
        })
    };
    let task = match task() {
        Ok(task) => task,
        // The edit comes back with the error, so that it is not lost.
        Err(error) => {
            let mistake = Some(Prose::new(&failure::describe(&error)));
            let page = Page {
                source: &source,
                entry: &entry,
                original: &original,
                form: &form,
                options,
                mistake,
            };
            return Ok(page.screen().with_status(StatusCode::BAD_REQUEST).into_response());
        }
    };
    let order = Order {
        key: format!("{id} {}", String::from_utf8_lossy(&sent)),
        came_from: source.address.letter(&entry, "/edit"),
        address: source.address,
        task,
    };
    Ok(Redirect::to(&app.runs.begin(order, source.connection)?.address()).into_response())
}

fn read_form<T: serde::de::DeserializeOwned>(sent: &[u8]) -> anyhow::Result<T> {
    serde_html_form::from_bytes(sent)
        .map_err(|_| usage("the form is not one that these pages make"))
}

impl Page<'_> {
    fn screen(&self) -> Screen {
        Screen::new(format!("Edit letter {}", self.entry.message_id), self)
    }
}
