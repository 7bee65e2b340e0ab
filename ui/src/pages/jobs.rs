//! The latest redrives and discards of every queue.

use std::{cmp::Reverse, sync::Arc};

use askama::Template;
use axum::extract::State;
use dlo_frontend::begin;
use dlo_operations::Stage;

use super::places;
use crate::{
    app::App,
    problem::Problem,
    screen::{Screen, Section},
    views::{JobRow, Prose},
};

const REFRESH_SECONDS: u32 = 10;

#[derive(Template)]
#[template(path = "jobs.html")]
struct Page {
    failures: Vec<Prose>,
    jobs: Vec<JobRow>,
}

pub async fn show(State(app): State<Arc<App>>) -> Result<Screen, Problem> {
    let (deadline, only) = (begin(), app.only_queue());
    let answers = app
        .ask_each_place(|connection| async move {
            Ok(connection.viewer(deadline).await?.jobs(only).await?)
        })
        .await;
    let mut jobs = Vec::new();
    for (place, found) in &answers.found {
        jobs.extend(found.iter().map(|job| (job, place)));
    }
    jobs.sort_by_key(|(job, _)| (job.state == Stage::Ended, Reverse(job.approved_at)));
    let page = Page {
        failures: Prose::all(places::failures(&app, &answers)?),
        jobs: jobs.iter().map(|(job, place)| JobRow::new(job, place, deadline.now())).collect(),
    };
    Ok(Screen::new("Jobs", &page).in_section(Section::Jobs).refreshing(Some(REFRESH_SECONDS)))
}
