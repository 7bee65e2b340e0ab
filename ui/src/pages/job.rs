//! One redrive or discard as it runs, wherever it was begun, and steering it.

use std::sync::Arc;

use askama::Template;
use axum::{
    extract::{Path, State},
    response::Redirect,
};
use axum_extra::extract::Form;
use dlo_model::{Safe, human};
use dlo_operations::{JobSummary, OperationError, Operator, Stage, Wave, WaveStage};
use dlo_redrive::RedriveError;
use serde::Deserialize;

use super::acting::act;
use crate::{
    app::App,
    memory::{Ending, Order, Phase, RunState, Task},
    problem::Problem,
    screen::Screen,
    source::{Id, Source},
    views::{Badge, JobRow, Prose, exact_time},
};

#[derive(Template)]
#[template(path = "job.html")]
struct Page<'a> {
    source: &'a Source,
    job: &'a JobSummary,
    row: JobRow,
    waves: Vec<(u32, Safe, Badge)>,
    unsent: Option<Safe>,
    /// The rest is known only if this server ran the job.
    plan: Option<String>,
    notes: Vec<(String, Prose)>,
    outcome: Option<Prose>,
}

#[derive(Template)]
#[template(path = "stop.html")]
struct StopPage<'a> {
    source: &'a Source,
    row: JobRow,
}

#[derive(Deserialize)]
pub struct GoOn {
    wave: u32,
}

pub async fn show(
    State(app): State<Arc<App>>,
    source: Source,
    Path(Id { id }): Path<Id>,
) -> Result<Screen, Problem> {
    let job = source.viewer.job(&id, Some(&source.queue())).await?;
    let run = app.runs.of_job(job.id);
    let RunState { phase, plan, notes, .. } =
        run.as_ref().map(|run| run.state()).unwrap_or_default();
    let unsent = job.letters.saturating_sub(job.handled);
    let page = Page {
        source: &source,
        job: &job,
        row: JobRow::new(&job, &source.address.place, source.now()),
        waves: job.waves.iter().map(|wave| wave_row(wave, &job)).collect(),
        unsent: (unsent > 0).then(|| human::count(unsent, "letter")),
        notes: notes.iter().map(|(at, note)| (exact_time(*at), Prose::new(note))).collect(),
        // Someone may have carried the job on since, and then what happened here is not its outcome.
        outcome: match (&phase, job.state) {
            (Phase::Ended(Ending::Done(words)), Stage::Ended)
            | (Phase::Ended(Ending::Failed(words)), Stage::Paused) => Some(Prose::new(words)),
            _ => None,
        },
        plan,
    };
    let refresh_seconds = match job.state {
        // Its outcome comes a moment after its end.
        _ if phase == Phase::Approved => Some(1),
        Stage::Running => Some(1),
        Stage::Paused => Some(5),
        Stage::Ended => None,
    };
    Ok(Screen::new(page.row.name.clone(), &page).refreshing(refresh_seconds))
}

fn wave_row(wave: &Wave, job: &JobSummary) -> (u32, Safe, Badge) {
    let badge = match (wave.stage, job.state) {
        (WaveStage::Passed, _) => Badge::new("passed", "good"),
        (WaveStage::Sending, Stage::Running) => Badge::new("being sent", "info"),
        (WaveStage::Sent, Stage::Running) => Badge::new("being watched", "warn"),
        (WaveStage::Sent, Stage::Ended) => Badge::new("did not pass", "bad"),
        (WaveStage::Sent | WaveStage::Sending, _) => Badge::new("sent", "quiet"),
    };
    (wave.number, human::count(wave.letters, "letter"), badge)
}

pub async fn go_on(
    State(app): State<Arc<App>>,
    source: Source,
    Path(Id { id }): Path<Id>,
    Form(GoOn { wave }): Form<GoOn>,
) -> Result<Redirect, Problem> {
    steer(&app, &source, &id, async move |operator, job| operator.pass_wave(&job, wave).await).await
}

pub async fn ask_to_stop(source: Source, Path(Id { id }): Path<Id>) -> Result<Screen, Problem> {
    let job = source.viewer.job(&id, Some(&source.queue())).await?;
    let row = JobRow::new(&job, &source.address.place, source.now());
    Ok(Screen::new(format!("Stop job {}", job.id), &StopPage { source: &source, row }))
}

pub async fn stop(
    State(app): State<Arc<App>>,
    source: Source,
    Path(Id { id }): Path<Id>,
) -> Result<Redirect, Problem> {
    steer(&app, &source, &id, async |operator, job| operator.cancel_job(&job).await).await
}

async fn steer(
    app: &App,
    source: &Source,
    id: &str,
    steering: impl AsyncFnOnce(Operator, JobSummary) -> Result<(), OperationError> + Send + 'static,
) -> Result<Redirect, Problem> {
    let job = source.viewer.job(id, Some(&source.queue())).await?;
    let address = source.address.job(job.id);
    let action = async move |operator| match steering(operator, job).await {
        // A second click, or a click on a page that was behind. The job's page says how it stands.
        Err(OperationError::Redrive(
            RedriveError::NoWaveIsWatched(_) | RedriveError::JobHasEnded(_),
        )) => Ok(()),
        steered => Ok(steered?),
    };
    act(app, source, action).await?;
    Ok(Redirect::to(&address))
}

pub async fn plan_the_rest(
    State(app): State<Arc<App>>,
    source: Source,
    Path(Id { id }): Path<Id>,
) -> Result<Redirect, Problem> {
    let id = source.viewer.job(&id, Some(&source.queue())).await?.id.to_string();
    let order = Order {
        key: id.clone(),
        came_from: source.address.job(&id),
        address: source.address,
        task: Task::Continue(id),
    };
    Ok(Redirect::to(&app.plan(order).await?))
}
