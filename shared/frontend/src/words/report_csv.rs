//! A report for a spreadsheet.

use dlo_model::ledger::report::Figures;
use dlo_operations::{Report, placed};

use crate::sheet::Sheet;

/// A row for each queue and then for each owner, with plain numbers.
pub fn data(report: &Report) -> Sheet {
    let row = |scope: &str, queue: String, owner: &Option<String>, figures: &Figures| {
        let period = [report.period.since, report.period.until].map(|at| format!("{at:.0}"));
        let names = [scope.to_owned(), queue, owner.clone().unwrap_or_default()];
        let values = data_cells(figures).map(|(_, value)| value);
        names.into_iter().chain(period).chain(values).collect()
    };
    let queues = report.queues.iter().map(|it| {
        row("queue", placed(it.place.as_deref(), it.queue_arn.name()), &it.owner, &it.figures)
    });
    let owners = report.owners.iter().map(|it| row("owner", String::new(), &it.owner, &it.figures));
    let mut header = vec!["scope", "queue", "owner", "since", "until"];
    header.extend(data_cells(&report.total).map(|(name, _)| name));
    Sheet { title: "", header, rows: queues.chain(owners).collect() }
}

fn data_cells(figures: &Figures) -> impl Iterator<Item = (&'static str, String)> {
    let counts = [
        ("letters", figures.statuses.letters),
        ("open", figures.statuses.open),
        ("redriven", figures.statuses.redriven),
        ("discarded", figures.statuses.discarded),
        ("left", figures.statuses.left),
        ("aged", figures.statuses.aged),
        ("erased", figures.statuses.erased),
        ("returned", figures.statuses.returned),
        ("incidents", figures.incidents),
        ("new_causes", figures.new_causes),
        ("returning_causes", figures.returning_causes),
        ("sent_back", figures.sent_back),
        ("came_back", figures.came_back),
        ("open_now", figures.open_now),
        ("expiring", figures.expiring),
        ("aged_unhandled", figures.aged_unhandled),
        ("left_unhandled", figures.left_unhandled),
    ];
    let times = [
        ("median_seconds_to_ticket", figures.time_to_ticket.median()),
        ("median_seconds_to_resolution", figures.time_to_resolution.median()),
    ];
    let seconds = times
        .map(|(name, time)| (name, time.map(|it| it.as_secs().to_string()).unwrap_or_default()));
    counts.map(|(name, count)| (name, count.to_string())).into_iter().chain(seconds)
}
