//! Incidents as a table.

use dlo_frontend::{columns, words};
use dlo_model::{human, wording::quiet_label};
use dlo_operations::IncidentSummary;
use jiff::Timestamp;

use crate::output;

const SPARKLINE_BARS: u8 = 12;

pub fn print(rows: &[IncidentSummary<'_>], now: Timestamp) -> anyhow::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let header = ["INCIDENT", "OPEN", "ALL", "AGE", "EXPIRES IN", "ARRIVALS", "TICKET", "WHAT"];
    let place = rows.iter().any(|row| row.place.is_some()).then_some("WHERE");
    let first_number = 1 + usize::from(place.is_some());
    let header: Vec<_> = place.into_iter().chain(header).collect();
    let rows = rows
        .iter()
        .map(|row| row.place.clone().into_iter().chain(cells(row, now)).collect::<Vec<_>>());
    output::print(&columns::lay_out(header, rows, |at| {
        at == first_number || at == first_number + 1
    }))
}

fn cells(row: &IncidentSummary<'_>, now: Timestamp) -> [String; 8] {
    let oldest = row.incident.oldest_open_sent_at().unwrap_or(row.first_sent_at);
    let expires_in = row.expires_at.map(|at| human::duration(at.max(now).duration_since(now)));
    let (arrivals, _) = row.incident.arrivals.histogram(SPARKLINE_BARS);
    let quiet = quiet_label(row.ledger, row.id, now).map(|label| format!(" ({label})"));
    [
        row.id.to_string(),
        human::number(row.open).to_string(),
        human::number(row.letters).to_string(),
        human::duration(now.duration_since(oldest)).to_string(),
        expires_in.map_or("-".to_owned(), |time| time.to_string()),
        human::sparkline(&arrivals).to_string(),
        row.ticket.as_ref().map_or("-".to_owned(), |ticket| words::inert(ticket.key)),
        format!("{}{}", row.title, quiet.unwrap_or_default()),
    ]
}
