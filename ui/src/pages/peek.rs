//! Reading a queue where there is no stack.

use std::sync::Arc;

use askama::Template;
use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::Form;
use dlo_frontend::{
    Connection,
    failure::{self, usage},
};
use dlo_model::{QueueRef, Safe, human};
use dlo_operations::setup::{Candidate, candidates};
use serde::Deserialize;

use crate::{
    address::{QueueAddress, place_name},
    app::{App, has_no_stack},
    forms::parsed,
    memory::PeekState,
    problem::Problem,
    screen::{Screen, Section},
    views::Prose,
};

#[derive(Template)]
#[template(path = "no_stack.html")]
struct Offer {
    why: Prose,
    places: Vec<String>,
    /// Those that look like dead-letter queues, each with its place and its depth.
    queues: Vec<(String, String, Safe)>,
}

#[derive(Template)]
#[template(path = "peek.html")]
struct Reading {
    address: QueueAddress,
    letters: Safe,
    failure: Option<Prose>,
}

#[derive(Deserialize)]
pub struct PeekForm {
    place: String,
    queue: String,
}

pub async fn offer(app: &App, no_stack: &anyhow::Error) -> Screen {
    let list = |connection: Arc<Connection>| async move {
        Ok(candidates(&connection.aws, &[]).await?.queues)
    };
    // Someone who may not list queues can still type a name.
    let mut queues = Vec::new();
    for (place, found) in app.ask_each_place(list).await.found {
        let row = |it: Candidate| {
            (place_name(&place), it.arn.name().to_string(), human::number(it.letters))
        };
        queues.extend(found.into_iter().map(row));
    }
    let places = app.options.places.iter().map(place_name).collect();
    let offer = Offer { why: Prose::new(&failure::describe(no_stack)), places, queues };
    Screen::new("Choose a queue", &offer).in_section(Section::Overview)
}

pub async fn begin(
    State(app): State<Arc<App>>,
    Form(form): Form<PeekForm>,
) -> Result<Redirect, Problem> {
    let place = app.place(&form.place)?;
    let queue: QueueRef =
        parsed("Queue", &form.queue)?.ok_or_else(|| usage("name the dead-letter queue"))?;
    let address = QueueAddress::new(place, queue.name());
    // This may be a second try, with new credentials.
    app.connections.forget(place);
    let connection = app.connections.get(place.clone()).await?;
    match connection.viewer(dlo_frontend::begin()).await {
        Err(error) if has_no_stack(&error) => app.peeks.begin(address.clone(), connection, queue),
        Err(error) => return Err(error.into()),
        // A stack has been deployed since, and its archive says more.
        Ok(_) => app.peeks.forget(&address),
    }
    Ok(Redirect::to(&address.to_string()))
}

pub async fn show(State(app): State<Arc<App>>, address: QueueAddress) -> Response {
    let title = format!("Reading {}", address.queue);
    match app.peeks.state(&address) {
        None | Some(PeekState::Read(_)) => Redirect::to(&address.to_string()).into_response(),
        Some(PeekState::Reading(progress)) => {
            let letters = human::count(progress.letters(), "letter");
            let page = Reading { address, letters, failure: None };
            Screen::new(title, &page).refreshing(Some(1)).into_response()
        }
        Some(PeekState::Failed(why)) => {
            let page =
                Reading { address, letters: Safe::default(), failure: Some(Prose::new(&why)) };
            Screen::new(title, &page).into_response()
        }
    }
}
