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
use dlo_model::{
    Record,
    ledger::{IndexEntry, Status},
};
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
    let edit = run.as_ref().and_then(|run| run.order.edit());
    let edit = edit.filter(|edit| edit.original.message_id == original.message_id);
    let form = EditForm::of(edit.map_or(&original, |edit| &edit.edited));
    let options = edit.map(|edit| edit.options.clone()).unwrap_or_default();
    let page = Page {
        source: &source,
        entry: &entry,
        original: &original,
        form: &form,
        options,
        mistake: None,
    };
    Ok(page.screen())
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
        // A file for the terminal may name a closed letter on purpose. Here nobody has seen that.
        if entry.status != Status::Open {
            return Err(usage(format!(
                "this letter is {} now, so it is not sent; its page tells its story",
                entry.status
            )));
        }
        let edit = Edit {
            edited: form.apply_to(&original)?,
            original: original.clone(),
            options: options.clone(),
        };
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
    Ok(Redirect::to(&app.plan(order).await?).into_response())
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
