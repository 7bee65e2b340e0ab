//! What `dlo doctor` finds.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use dlo_frontend::{begin, words};
use dlo_operations::{
    doctor::{DeadLetterQueue, Examination, Finding, Severity},
    placed,
};
use dlo_sweep::Progress;

use super::places::{self, Labelled};
use crate::{
    app::App,
    problem::Problem,
    screen::{Screen, Section},
    views::{Badge, Prose},
};

#[derive(Template)]
#[template(path = "doctor.html")]
struct Page {
    failures: Vec<Prose>,
    examination: Examination,
}

pub async fn show(State(app): State<Arc<App>>) -> Result<Screen, Problem> {
    let (workers, only) = (&app.workers, app.only_queue());
    let answers = app
        .ask_each_place(|connection| async move {
            // The settings that it reads cannot move between threads, so it gets one of its own.
            let only = only.cloned();
            let examine = async move || connection.examine(only.as_ref(), begin()).await;
            workers.start(Progress::default(), examine).await?
        })
        .await;
    let Labelled { found, failures } = places::labelled(&app, answers)?;
    let page = Page { failures: Prose::all(failures), examination: Examination::combine(found) };
    Ok(Screen::new("Doctor", &page).in_section(Section::Doctor))
}

impl Page {
    fn badge(finding: &Finding) -> Badge {
        let tone = match finding.severity {
            Severity::High => "bad",
            Severity::Medium => "warn",
            Severity::Low => "quiet",
        };
        Badge::new(finding.severity.to_string(), tone)
    }

    fn queue(finding: &Finding) -> String {
        placed(finding.place.as_deref(), &finding.queue)
    }

    fn watchers(&self) -> Vec<(String, String)> {
        let row = |DeadLetterQueue { place, queue, watched_by }: &DeadLetterQueue| {
            (placed(place.as_deref(), queue), words::doctor::watchers(watched_by.as_deref()))
        };
        self.examination.dead_letter_queues.iter().map(row).collect()
    }
}
