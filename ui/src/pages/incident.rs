//! One incident: why its letters fail, when they came, what was done, and what can be.

use std::time::Duration;

use askama::Template;
use axum::extract::Path;
use dlo_frontend::{failure, words};
use dlo_model::{Safe, human, ledger::Status, wording::Sections};
use dlo_operations::{
    IncidentSummary,
    browse::{Browsed, Query},
    timeline::{Milestone, TimelineEvent, recent_events},
};
use dlo_redrive::{Filter, LookupError};

use crate::{
    problem::Problem,
    screen::Screen,
    source::{Actions, Id, Source},
    views::{Chart, IncidentRow, JobRow, LetterRow, Prose, Time, exact_time},
};

const BARS: u8 = 48;
const LETTERS_SHOWN: usize = 10;
/// The rest of the page must not wait for old letters under a flood. Their own page looks further.
const LONGEST_LOOK_FOR_LETTERS: Duration = Duration::from_millis(500);

#[derive(Template)]
#[template(path = "incident.html")]
struct Page<'a> {
    source: &'a Source,
    row: IncidentRow,
    is_muted: bool,
    has_open: bool,
    /// Letters that left the queue or closed with age, and that can be sent from the archive.
    has_lapsed: bool,
    first_sent: Time,
    /// Each status other than open that some letters have, with their number.
    statuses: Vec<(&'static str, Safe)>,
    sections: Sections,
    chart: Chart,
    jobs: Vec<JobRow>,
    history: Vec<HistoryRow>,
    letters: Vec<LetterRow>,
    letter_problems: Vec<Prose>,
}

struct HistoryRow {
    time: String,
    words: Prose,
    job: Option<String>,
}

pub async fn show(source: Source, Path(Id { id }): Path<Id>) -> Result<Screen, Problem> {
    let (viewer, queue, now) = (&source.viewer, source.queue(), source.now());
    let (mut ledger, id) = viewer.incident(&id, Some(&queue)).await?;
    if source.actions == Actions::NoArchive {
        // Nothing was archived, so it must not speak of letters that were not.
        ledger.counts.last_sweep = None;
    }
    let unknown = || LookupError::UnknownIncident(id.to_string());
    let summary = IncidentSummary::of(&ledger, id, source.renderer()).ok_or_else(unknown)?;
    let view = source.renderer().incident_view(&ledger, id).ok_or_else(unknown)?;
    let (alerts, jobs, letters) = tokio::join!(
        viewer.alerts(queue.name()),
        viewer.unfinished_jobs(std::slice::from_ref(&ledger)),
        viewer.browse(queue.name(), newest_letters(&summary)),
    );
    let (letters, letter_problems) = match letters {
        Ok(Browsed { letters, losses, .. }) => (letters, Prose::all(losses)),
        Err(error) => (Vec::new(), Prose::all([failure::describe(&error.into())])),
    };
    let page = Page {
        source: &source,
        row: IncidentRow::new(&summary, source.address.clone(), now),
        is_muted: summary.mute.is_some(),
        has_open: summary.open > 0,
        has_lapsed: summary.left + summary.aged > 0,
        first_sent: Time::new(summary.first_sent_at, now),
        statuses: statuses(&summary),
        sections: view.sections(&alerts?),
        chart: Chart::of(summary.incident, BARS, now),
        jobs: jobs?.iter().map(|job| JobRow::new(job, &source.address.place, now)).collect(),
        history: recent_events(&ledger, id).iter().map(|it| HistoryRow::new(it, &source)).collect(),
        letters: letters.iter().map(|letter| LetterRow::new(letter, &source.address)).collect(),
        letter_problems,
    };
    Ok(Screen::new(format!("Incident {id}"), &page))
}

fn newest_letters(summary: &IncidentSummary<'_>) -> Query {
    let statuses = Vec::from_iter((summary.open > 0).then_some(Status::Open));
    Query {
        filter: Filter { incidents: vec![summary.id.to_string()], statuses, ..Filter::default() },
        phrase: None,
        before: None,
        limit: LETTERS_SHOWN,
        patience: LONGEST_LOOK_FOR_LETTERS,
    }
}

fn statuses(summary: &IncidentSummary<'_>) -> Vec<(&'static str, Safe)> {
    let all = [
        ("redriven", summary.redriven),
        ("returned", summary.returned),
        ("discarded", summary.discarded),
        ("left", summary.left),
        ("aged", summary.aged),
        ("erased", summary.erased),
    ];
    let present = all.into_iter().filter(|(_, letters)| *letters > 0);
    present.map(|(status, letters)| (status, human::number(letters))).collect()
}

impl HistoryRow {
    fn new(event: &TimelineEvent, source: &Source) -> Self {
        let job = if let Milestone::Redriven { job, .. } = event.what { job } else { None };
        Self {
            time: exact_time(event.at),
            words: Prose::verbatim(&words::timeline::describe(event)),
            job: job.map(|job| source.address.job(job)),
        }
    }
}
