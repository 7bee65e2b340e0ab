//! Making the plan of a redrive or a discard, showing it, and asking.

use std::sync::Arc;

use askama::Template;
use axum::{
    extract::{Path, State},
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::Form;
use dlo_frontend::failure::usage;
use dlo_model::{Safe, human};
use dlo_redrive::{Filter, LetterSource};

use crate::{
    address::{QueueAddress, encode},
    app::App,
    forms::{Intent, PlanForm},
    memory::{Ending, Order, Phase, Run, RunState, Task},
    problem::Problem,
    screen::Screen,
    source::{Id, Source},
    views::{Diff, Prose},
};

#[derive(Template)]
#[template(path = "plan.html")]
struct Page<'a> {
    run: &'a Run,
    queue: &'a QueueAddress,
    state: RunState,
    letters_read: Safe,
    diffs: Vec<Diff>,
    back: String,
}

pub async fn make(
    State(app): State<Arc<App>>,
    source: Source,
    Form(form): Form<PlanForm>,
) -> Result<Redirect, Problem> {
    let intent = form.intent.ok_or_else(|| usage("choose to redrive or to discard"))?;
    let filter = match intent {
        Intent::Redrive | Intent::Discard => chosen(&form)?,
        Intent::RedriveFound | Intent::DiscardFound => found(&app, &source, &form)?,
    };
    let task = match intent {
        Intent::Discard | Intent::DiscardFound => Task::Discard { filter, limit: form.limit()? },
        Intent::Redrive | Intent::RedriveFound => Task::Redrive {
            source: if form.from_archive.is_some() {
                LetterSource::Archive
            } else {
                LetterSource::Open
            },
            filter,
            limit: form.limit()?,
            to: form.to()?,
            pace: form.pace()?,
        },
    };
    let order = Order {
        key: serde_json::to_string(&form)?,
        came_from: came_from(&source.address, &form),
        address: source.address,
        task,
    };
    Ok(Redirect::to(&app.plan(order).await?))
}

/// An empty filter would take every letter of the queue.
fn chosen(form: &PlanForm) -> anyhow::Result<Filter> {
    let incidents = Vec::from_iter(Some(form.incident.clone()).filter(|id| !id.is_empty()));
    if incidents.is_empty() && form.letter.is_empty() {
        return Err(usage("no letter is ticked; go back, and tick at least one"));
    }
    Ok(Filter { incidents, message_ids: form.letter.clone(), ..Filter::default() })
}

fn found(app: &App, source: &Source, form: &PlanForm) -> anyhow::Result<Filter> {
    let search = app.searches.get(&form.search)?;
    if !search.can_be_an_order() {
        return Err(usage(
            "a search by text, or for closed letters, cannot be acted on whole; tick its letters",
        ));
    }
    Ok(Filter { statuses: Vec::new(), ..search.filter(source.now())? })
}

fn came_from(address: &QueueAddress, form: &PlanForm) -> String {
    match &form.letter[..] {
        _ if !form.search.is_empty() => {
            format!("{address}/letters?search={}", encode(&form.search))
        }
        [only] => address.letter_by_id(only),
        _ => address.incident(encode(&form.incident)),
    }
}

pub async fn show(
    State(app): State<Arc<App>>,
    Path(Id { id }): Path<Id>,
) -> Result<Response, Problem> {
    let run = find(&app, &id)?;
    let (state, order) = (run.state(), &run.order);
    if let Some(job) = state.job {
        return Ok(Redirect::to(&order.address.job(job)).into_response());
    }
    let is_working = matches!(state.phase, Phase::Planning | Phase::Approved);
    let edit = order.edit().filter(|_| !is_working);
    let page = Page {
        run: &run,
        queue: &order.address,
        letters_read: human::count(run.progress.letters(), "letter"),
        diffs: edit.map(|edit| Diff::all(&edit.original, &edit.edited)).unwrap_or_default(),
        back: way_back(&run),
        state,
    };
    Ok(Screen::new("Plan", &page).refreshing(is_working.then_some(1)).into_response())
}

pub async fn approve(
    State(app): State<Arc<App>>,
    Path(Id { id }): Path<Id>,
) -> Result<Redirect, Problem> {
    Ok(Redirect::to(&app.runs.approve(find(&app, &id)?).address()))
}

pub async fn decline(
    State(app): State<Arc<App>>,
    Path(Id { id }): Path<Id>,
) -> Result<Redirect, Problem> {
    let run = find(&app, &id)?;
    run.decline();
    // If another tab has approved it, the person must see that it was not called off.
    let is_declined = run.phase() == Phase::Ended(Ending::Declined);
    Ok(Redirect::to(&if is_declined { way_back(&run) } else { run.address() }))
}

/// For an edit, to the form with that edit in it.
fn way_back(run: &Run) -> String {
    match run.order.edit() {
        Some(_) => format!("{}&plan={}", run.order.came_from, run.id),
        None => run.order.came_from.clone(),
    }
}

fn find(app: &App, id: &str) -> Result<Arc<Run>, Problem> {
    let why = "This plan is no longer kept. If it was approved, its job is under Jobs. If not, make it again.";
    app.runs.get(id).ok_or_else(|| Problem::not_found(why))
}
