//! A report's notes and tables.

use dlo_model::{
    human,
    ledger::report::{Durations, Figures, IncidentReport, QueueReport, RedriveReport, Statuses},
};
use dlo_operations::{Report, placed};

use super::{job::ending_in_words, report_csv};
use crate::sheet::{Page, Sheet};

/// In a storm there are hundreds, and the JSON has them all.
const INCIDENTS_LISTED: usize = 20;
const NONE: &str = "-";

pub fn page(report: &Report) -> Page {
    let (since, until) = (human::time(report.period.since), human::time(report.period.until));
    let mut sheets = vec![letters(report), causes(report), owners(report), incidents(report)];
    sheets.extend([redrives(report), unhandled(report)]);
    Page {
        title: format!("Dead letters from {since} to {until}"),
        notes: notes(report),
        sheets,
        data: report_csv::data(report),
    }
}

pub fn notes(report: &Report) -> Vec<String> {
    let Figures { statuses, incidents, open_now, expiring, .. } = &report.total;
    let queues = human::count(report.queues.len() as u64, "queue");
    let arrivals = match statuses.letters + statuses.returned {
        0 if !report.gaps.is_empty() => "No letter of this period could be counted.".to_owned(),
        0 => format!("No archived letter was sent in this period. The archive has {queues}."),
        _ => format!(
            "{} in {}.",
            human::count(statuses.letters, "letter"),
            human::count(*incidents, "incident")
        ),
    };
    let (open_now, expiring) = (human::number(*open_now), human::number(*expiring));
    let mut notes = vec![format!(
        "{arrivals} Open now, from any period: {open_now}. Expiring within a week: {expiring}."
    )];
    if let Some(at) = report.archived_since.filter(|at| *at > report.period.since) {
        notes
            .push(format!("The archive begins at {}, so it has nothing earlier.", human::time(at)));
    }
    let deleted = report.deleted_queues.iter();
    notes.extend(
        deleted.map(|queue| format!("{queue} has been deleted. Its figures are from its archive, where its letters stay open until the stack has noticed.")),
    );
    notes.extend(report.gaps.iter().map(|gap| format!("Not counted: {gap}.")));
    notes
}

fn letters(report: &Report) -> Sheet {
    let row = |queue: &QueueReport| {
        let Statuses { letters, open, redriven, discarded, left, aged, erased, returned } =
            queue.figures.statuses;
        let counts = [letters, open, redriven, discarded, left, aged, erased, returned];
        [name(queue), or_none(queue.owner.clone())].into_iter().chain(counts.map(number)).collect()
    };
    Sheet {
        title: "Letters sent in the period, by their status now",
        header: vec![
            "Queue",
            "Owner",
            "Letters",
            "Open",
            "Redriven",
            "Discarded",
            "Left",
            "Aged",
            "Erased",
            "Returned",
        ],
        rows: busy(report).map(row).collect(),
    }
}

const CAUSE_COLUMNS: [&str; 5] = ["Incidents", "New", "Returning", "To ticket", "To resolution"];

fn cause_cells(figures: &Figures) -> impl Iterator<Item = String> {
    let counts = [figures.incidents, figures.new_causes, figures.returning_causes].map(number);
    let median = |all: &Durations| or_none(all.median().map(|it| human::duration(it).to_string()));
    counts.into_iter().chain([median(&figures.time_to_ticket), median(&figures.time_to_resolution)])
}

fn causes(report: &Report) -> Sheet {
    let row = |queue: &QueueReport| {
        [name(queue)].into_iter().chain(cause_cells(&queue.figures)).collect()
    };
    Sheet {
        title: "Causes, with median times from the first letter",
        header: [&["Queue"], &CAUSE_COLUMNS[..]].concat(),
        rows: busy(report).map(row).collect(),
    }
}

fn owners(report: &Report) -> Sheet {
    let has_owners = report.owners.iter().any(|it| it.owner.is_some());
    let owners = report.owners.iter().filter(|it| has_owners && !it.figures.is_quiet());
    let rows = owners.map(|owned| {
        let Figures { statuses, sent_back, came_back, open_now, expiring, .. } = owned.figures;
        let unhandled = owned.figures.aged_unhandled + owned.figures.left_unhandled;
        let mut row = vec![or_none(owned.owner.clone()), number(statuses.letters)];
        row.extend(cause_cells(&owned.figures));
        row.extend([sent_back, came_back, open_now, expiring, unhandled].map(number));
        row
    });
    let more = ["Sent back", "Came back", "Open now", "Expiring", "Unhandled"];
    let header = [&["Owner", "Letters"], &CAUSE_COLUMNS[..], &more[..]].concat();
    Sheet { title: "Owners", header, rows: rows.collect() }
}

fn incidents(report: &Report) -> Sheet {
    let all = report.queues.iter().flat_map(|queue| &queue.by_incident);
    let mut all: Vec<_> = all.filter(|incident| incident.figures.incidents > 0).collect();
    all.sort_by_key(|incident| std::cmp::Reverse(incident.figures.statuses.letters));
    let row = |incident: &&IncidentReport| {
        let Figures { statuses, new_causes, returning_causes, .. } = incident.figures;
        let novelty = match (new_causes > 0, returning_causes > 0) {
            (true, true) => "new, and returned",
            (true, false) => "new",
            (false, true) => "returning",
            (false, false) => "ongoing",
        };
        let (id, ticket) = (incident.id.to_string(), or_none(incident.ticket.clone()));
        vec![
            id,
            number(statuses.letters),
            number(statuses.open),
            novelty.into(),
            what(incident),
            ticket,
        ]
    };
    Sheet {
        title: if all.len() > INCIDENTS_LISTED { "The 20 largest incidents" } else { "Incidents" },
        header: vec!["Incident", "Letters", "Open", "Cause", "What", "Ticket"],
        rows: all.iter().take(INCIDENTS_LISTED).map(row).collect(),
    }
}

fn redrives(report: &Report) -> Sheet {
    let row = |queue: &QueueReport, redrive: &RedriveReport| {
        let ending = match (redrive.ending, redrive.job, &redrive.by) {
            (Some(ending), ..) => ending_in_words(ending),
            (None, None, _) => "moved by SQS, or by an earlier release",
            (None, Some(_), Some(_)) => "running or paused",
            (None, Some(_), None) => "no longer in the journal",
        };
        vec![
            name(queue),
            or_none(redrive.job.map(|job| job.to_string())),
            or_none(redrive.by.clone()),
            or_none(redrive.began_at.map(|at| human::time(at).to_string())),
            number(redrive.sent),
            number(redrive.came_back),
            ending.to_owned(),
        ]
    };
    let rows =
        report.queues.iter().flat_map(|queue| queue.redrives.iter().map(|it| row(queue, it)));
    Sheet {
        title: "Redrives. A letter that has not come back is not known to have been processed",
        header: vec!["Queue", "Job", "By", "Began", "Sent", "Came back", "Ended"],
        rows: rows.collect(),
    }
}

fn unhandled(report: &Report) -> Sheet {
    let row = |incident: &IncidentReport| {
        let Figures { expiring, aged_unhandled, left_unhandled, .. } = incident.figures;
        let first =
            incident.expires_at.filter(|_| expiring > 0).map(|at| human::time(at).to_string());
        (expiring + aged_unhandled + left_unhandled > 0).then(|| {
            let (aged, left) = (number(aged_unhandled), number(left_unhandled));
            vec![
                incident.id.to_string(),
                number(expiring),
                or_none(first),
                aged,
                left,
                what(incident),
            ]
        })
    };
    Sheet {
        title: "About to expire, or closed in the period with no one acting",
        header: vec!["Incident", "Expiring", "The first at", "Aged", "Left", "What"],
        rows: report.queues.iter().flat_map(|queue| &queue.by_incident).filter_map(row).collect(),
    }
}

fn busy(report: &Report) -> impl Iterator<Item = &QueueReport> {
    report.queues.iter().filter(|queue| !queue.figures.is_quiet())
}

fn name(queue: &QueueReport) -> String {
    placed(queue.place.as_deref(), queue.queue_arn.name())
}

fn what(incident: &IncidentReport) -> String {
    incident.title.clone().unwrap_or("no longer in the ledger".to_owned())
}

fn number(count: u64) -> String {
    human::number(count).to_string()
}

fn or_none(text: Option<String>) -> String {
    text.unwrap_or(NONE.to_owned())
}
