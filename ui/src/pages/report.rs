//! The report of a period, and an incident's whole timeline.

use std::sync::Arc;

use askama::Template;
use axum::{
    extract::{Path, State},
    response::Response,
};
use axum_extra::extract::Query;
use dlo_frontend::{begin, input::when, words};
use dlo_operations::Report;
use serde::Deserialize;

use super::{
    download,
    places::{self, Labelled},
};
use crate::{
    address::encode,
    app::App,
    forms::parsed,
    problem::Problem,
    screen::{Screen, Section},
    source::{Id, Source},
    views::Prose,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PeriodForm {
    since: String,
    until: String,
}

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage {
    form: PeriodForm,
    csv: String,
    is_whole: bool,
    report: dlo_frontend::Page,
}

#[derive(Template)]
#[template(path = "timeline.html")]
struct TimelinePage<'a> {
    source: &'a Source,
    id: String,
    timeline: dlo_frontend::Page,
}

pub async fn show(
    State(app): State<Arc<App>>,
    Query(form): Query<PeriodForm>,
) -> Result<Screen, Problem> {
    let report = read(&app, &form).await?;
    let csv = format!("/report.csv?since={}&until={}", encode(&form.since), encode(&form.until));
    let page = ReportPage {
        form,
        csv,
        is_whole: report.gaps.is_empty(),
        report: words::report::page(&report),
    };
    Ok(Screen::new("Report", &page).in_section(Section::Report))
}

pub async fn csv(
    State(app): State<Arc<App>>,
    Query(form): Query<PeriodForm>,
) -> Result<Response, Problem> {
    let report = read(&app, &form).await?;
    // A spreadsheet has no place for the reasons, which are on the page.
    let name =
        if report.gaps.is_empty() { "dead-letters.csv" } else { "dead-letters-incomplete.csv" };
    Ok(download::file(name, words::report::page(&report).data.csv()?.into_bytes()))
}

async fn read(app: &App, form: &PeriodForm) -> Result<Report, Problem> {
    let (deadline, only) = (begin(), app.only_queue());
    let period =
        when::period(parsed("Since", &form.since)?, parsed("Until", &form.until)?, deadline.now())?;
    let answers = app
        .ask_each_place(|connection| async move {
            let viewer = connection.viewer(deadline).await?;
            Ok(viewer.report(only, period, connection.renderer(deadline.now())).await?)
        })
        .await;
    let Labelled { found, failures } = places::labelled(app, answers)?;
    let mut report = Report::combine(period, found);
    report.gaps.extend(failures);
    Ok(report)
}

pub async fn timeline(source: Source, Path(Id { id }): Path<Id>) -> Result<Screen, Problem> {
    let timeline = source.viewer.timeline(&id, Some(&source.queue()), source.renderer()).await?;
    let id = timeline.id.to_string();
    let title = format!("Timeline of incident {id}");
    Ok(Screen::new(
        title,
        &TimelinePage { source: &source, id, timeline: words::timeline::page(&timeline) },
    ))
}
