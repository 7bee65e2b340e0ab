//! Every queue's open incidents, most urgent first.

use std::{cmp::Reverse, sync::Arc};

use askama::Template;
use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use dlo_frontend::{Connection, Place, begin};
use dlo_model::{Safe, human, ledger::Counts};
use dlo_operations::{IncidentSummary, Overview, Urgency, placed};
use jiff::Timestamp;

use super::{peek, places};
use crate::{
    address::QueueAddress,
    app::{App, has_no_stack},
    problem::Problem,
    screen::{Screen, Section},
    views::{IncidentRow, JobRow, Prose, Time, exact_time},
};

/// Each refresh reads five objects for each queue.
const REFRESH_SECONDS: u32 = 10;
/// In a storm there are thousands, and each queue's page has its own.
const INCIDENTS_LISTED: usize = 100;

#[derive(Template)]
#[template(path = "overview.html")]
struct Page {
    read_at: String,
    failures: Vec<Prose>,
    gaps: Vec<Prose>,
    totals: Totals,
    jobs: Vec<JobRow>,
    incidents: Vec<IncidentRow>,
    unlisted: usize,
    queues: Vec<QueueRow>,
}

struct Totals {
    incidents: usize,
    letters: Safe,
    arriving: usize,
    expiring: usize,
}

struct QueueRow {
    address: QueueAddress,
    place: Option<String>,
    /// Nothing, if no sweep has found a letter in it.
    ledger: Option<LedgerCells>,
}

struct LedgerCells {
    open: u64,
    owner: Option<String>,
    swept: Option<Time>,
    /// How many letters the last sweep did not reach, and why.
    unreached: Option<(Safe, &'static str)>,
}

type Found = (Place, (Arc<Connection>, Overview));

pub async fn show(State(app): State<Arc<App>>) -> Result<Response, Problem> {
    let (deadline, only) = (begin(), app.only_queue());
    let answers = app
        .ask_each_place(|connection| async move {
            let overview = connection.viewer(deadline).await?.overview(only).await?;
            Ok((connection, overview))
        })
        .await;
    if let ([], [(place, error), ..]) = (&answers.found[..], &answers.failures[..])
        && answers.failures.iter().all(|(_, error)| has_no_stack(error))
    {
        let peeked = only.map(|queue| QueueAddress::new(place, queue.name()));
        return Ok(match peeked.filter(|address| app.peeks.state(address).is_some()) {
            Some(address) => Redirect::to(&address.to_string()).into_response(),
            None => peek::offer(&app, error).await.into_response(),
        });
    }
    let page = Page::new(
        &app,
        &answers.found,
        Prose::all(places::failures(&app, &answers)?),
        deadline.now(),
    );
    let screen = Screen::new("Overview", &page).in_section(Section::Overview);
    Ok(screen.refreshing(Some(REFRESH_SECONDS)).into_response())
}

impl Page {
    fn new(app: &App, found: &[Found], failures: Vec<Prose>, now: Timestamp) -> Self {
        let (mut open, mut gaps, mut jobs, mut queues) = (vec![], vec![], vec![], vec![]);
        for (place, (connection, overview)) in found {
            let (label, ledgers) = (app.label(place), &overview.listing.ledgers);
            for summary in IncidentSummary::all(ledgers, connection.renderer(now)) {
                if summary.open > 0 {
                    open.push((place, IncidentSummary { place: label.clone(), ..summary }));
                }
            }
            gaps.extend(overview.listing.gaps().iter().map(|gap| placed(label.as_deref(), gap)));
            jobs.extend(overview.jobs.iter().map(|job| JobRow::new(job, place, now)));
            let row = |name, ledger| QueueRow {
                address: QueueAddress::new(place, name),
                place: label.clone(),
                ledger,
            };
            let counts = ledgers.iter().map(|ledger| &ledger.counts);
            queues
                .extend(counts.map(|it| row(it.queue_arn.name(), Some(LedgerCells::of(it, now)))));
            queues.extend(overview.without_letters.iter().map(|name| row(name, None)));
        }
        open.sort_by_cached_key(|(_, summary)| summary.rank(now));
        queues.sort_by_key(|queue| Reverse(queue.ledger.as_ref().map(|ledger| ledger.open)));

        let count = |urgency| open.iter().filter(|(_, it)| it.urgency(now) == urgency).count();
        let row = |(place, summary): &(&Place, IncidentSummary<'_>)| {
            IncidentRow::new(summary, QueueAddress::new(place, summary.queue_arn.name()), now)
        };
        Self {
            read_at: exact_time(now),
            totals: Totals {
                incidents: open.len(),
                letters: human::number(open.iter().map(|(_, summary)| summary.open).sum()),
                arriving: count(Urgency::Arriving),
                expiring: count(Urgency::Expiring),
            },
            incidents: open.iter().take(INCIDENTS_LISTED).map(row).collect(),
            unlisted: open.len().saturating_sub(INCIDENTS_LISTED),
            gaps: Prose::all(gaps),
            failures,
            jobs,
            queues,
        }
    }
}

impl LedgerCells {
    fn of(counts: &Counts, now: Timestamp) -> Self {
        let shortfall = counts.shortfall().filter(|it| it.unreached > 0 || it.reason.is_failure());
        Self {
            open: counts.open_letters(),
            owner: counts.profile.owner.clone(),
            swept: counts.last_sweep.as_ref().map(|sweep| Time::new(sweep.finished_at, now)),
            unreached: shortfall
                .map(|it| (human::count(it.unreached, "letter"), it.reason.explain())),
        }
    }

    fn open_letters(&self) -> Safe {
        human::number(self.open)
    }
}
