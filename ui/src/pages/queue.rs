//! One queue's incidents, open and closed.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use dlo_frontend::words;
use dlo_model::{Safe, human};
use dlo_operations::{IncidentSummary, Peeked};
use dlo_store::all_incidents;

use crate::{
    app::App,
    memory::PeekState,
    problem::Problem,
    screen::Screen,
    source::Source,
    views::{IncidentRow, Prose, Time},
};

#[derive(Template)]
#[template(path = "queue.html")]
struct Page<'a> {
    source: &'a Source,
    /// How many letters a peek saw, and when it ended.
    peek: Option<(Safe, Time)>,
    swept: Option<Time>,
    gaps: Vec<Prose>,
    open: Vec<IncidentRow>,
    closed: Vec<IncidentRow>,
}

pub async fn show(State(app): State<Arc<App>>, source: Source) -> Result<Screen, Problem> {
    let now = source.now();
    let (mut peek, mut swept) = (None, None);
    let (ledgers, gaps) = if let Some(PeekState::Read(peeked)) = app.peeks.state(&source.address) {
        peek = Some((human::count(peeked.report.seen, "letter"), Time::new(peeked.ended_at, now)));
        (Vec::from_iter(peeked.ledger.clone()), Vec::from_iter(shortfall(&peeked)))
    } else {
        let listing = source.viewer.ledgers(Some(&source.queue()), all_incidents).await?;
        let last_sweep = listing.ledgers.first().and_then(|it| it.counts.last_sweep.as_ref());
        swept = last_sweep.map(|sweep| Time::new(sweep.finished_at, now));
        let gaps = listing.gaps();
        (listing.ledgers, gaps)
    };
    let mut incidents = IncidentSummary::all(&ledgers, source.renderer());
    incidents.retain(|summary| summary.letters > 0);
    incidents.sort_by_cached_key(|summary| summary.rank(now));
    let (open, closed) = incidents.split_at(incidents.partition_point(|summary| summary.open > 0));
    let rows = |summaries: &[IncidentSummary<'_>]| {
        summaries.iter().map(|it| IncidentRow::new(it, source.address.clone(), now)).collect()
    };
    let page = Page {
        source: &source,
        peek,
        swept,
        gaps: Prose::all(gaps),
        open: rows(open),
        closed: rows(closed),
    };
    Ok(Screen::new(source.address.queue.to_string(), &page))
}

fn shortfall(peeked: &Peeked) -> Option<String> {
    let report = &peeked.report;
    report.reason.map(|_| words::sweep::shortfall(report)).or_else(|| report.detail.clone())
}
