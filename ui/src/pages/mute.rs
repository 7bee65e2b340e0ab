//! Silencing an incident, and ending that.

use std::sync::Arc;

use askama::Template;
use axum::{
    extract::{Path, State},
    response::Redirect,
};
use axum_extra::extract::Form;
use dlo_frontend::{input::when, words};
use dlo_operations::Operator;
use jiff::Timestamp;
use serde::Deserialize;

use super::acting::act;
use crate::{
    address::encode,
    app::App,
    forms::optional,
    problem::Problem,
    screen::Screen,
    source::{Id, Source},
};

#[derive(Template)]
#[template(path = "mute.html")]
struct Page<'a> {
    source: &'a Source,
    id: String,
    title: String,
    exception: String,
}

#[derive(Deserialize)]
pub struct MuteForm {
    /// Empty, for until it is unmuted.
    #[serde(default)]
    length: String,
}

pub async fn ask(source: Source, Path(Id { id }): Path<Id>) -> Result<Screen, Problem> {
    let (ledger, id) = source.viewer.incident(&id, Some(&source.queue())).await?;
    let view = source.renderer().incident_view(&ledger, id);
    let page = Page {
        source: &source,
        id: id.to_string(),
        title: view.map(|view| view.title()).unwrap_or_default().to_string(),
        exception: words::mute::exception(ledger.counts.incidents[&id].arrivals.busiest_hour()),
    };
    Ok(Screen::new(format!("Mute incident {id}"), &page))
}

pub async fn mute(
    State(app): State<Arc<App>>,
    source: Source,
    Path(Id { id }): Path<Id>,
    Form(form): Form<MuteForm>,
) -> Result<Redirect, Problem> {
    let length = optional("For how long", &form.length, when::duration_with_unit)?;
    let until = length.map(|it| source.now().checked_add(it).unwrap_or(Timestamp::MAX));
    let (back, queue) = (source.address.incident(encode(&id)), source.queue());
    let action = async move |operator: Operator| {
        Ok(operator.mute(&id, Some(&queue), until).await.map(drop)?)
    };
    act(&app, &source, action).await?;
    Ok(Redirect::to(&back))
}

pub async fn unmute(
    State(app): State<Arc<App>>,
    source: Source,
    Path(Id { id }): Path<Id>,
) -> Result<Redirect, Problem> {
    let (back, queue) = (source.address.incident(encode(&id)), source.queue());
    let action =
        async move |operator: Operator| Ok(operator.unmute(&id, Some(&queue)).await.map(drop)?);
    act(&app, &source, action).await?;
    Ok(Redirect::to(&back))
}
