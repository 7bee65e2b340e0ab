//! Incidents as a table, and as JSON.

use comfy_table::{CellAlignment, Table, presets};
use dlo_model::{
    Incident, IncidentId, human,
    ledger::{Handling, Ledger},
    wording::Writer,
};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{context::Context, output};

const SPARKLINE_BARS: u8 = 12;

pub struct Row<'l> {
    pub ledger: &'l Ledger,
    pub id: IncidentId,
    pub incident: &'l Incident,
}

/// Most open letters first.
pub fn rows(ledgers: &[Ledger]) -> Vec<Row<'_>> {
    let mut rows: Vec<_> = (ledgers.iter())
        .flat_map(|ledger| {
            ledger.counts.incidents.iter().map(move |(id, incident)| Row {
                ledger,
                id: *id,
                incident,
            })
        })
        .collect();
    rows.sort_by_key(|row| std::cmp::Reverse((row.incident.open(), row.incident.letters)));
    rows
}

pub fn print(rows: &[Row<'_>], context: &Context) -> anyhow::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header([
        "INCIDENT",
        "OPEN",
        "ALL",
        "AGE",
        "EXPIRES IN",
        "ARRIVALS",
        "TICKET",
        "WHAT",
    ]);
    table.add_rows(rows.iter().map(|row| row.cells(context.writer())));
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if (1..=2).contains(&position) {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    output::print(&table.trim_fmt())
}

impl Row<'_> {
    fn title(&self, writer: Writer<'_>) -> String {
        writer.case(self.ledger, self.id).map(|case| case.title().to_string()).unwrap_or_default()
    }

    fn expires_at(&self) -> Option<Timestamp> {
        self.incident.expires_at(self.ledger.counts.retention)
    }

    fn cells(&self, writer: Writer<'_>) -> [String; 8] {
        let (it, now) = (self.incident, writer.now);
        let muted = if it.mute_at(now).is_some() { " (muted)" } else { "" };
        [
            self.id.to_string(),
            human::number(it.open()).to_string(),
            human::number(it.letters).to_string(),
            human::duration(
                now.duration_since(it.oldest_open_sent_at().unwrap_or(it.first_sent_at)),
            )
            .to_string(),
            self.expires_at().map_or("-".to_owned(), |at| {
                human::duration(at.max(now).duration_since(now)).to_string()
            }),
            it.evidence.arrivals.sparkline(SPARKLINE_BARS).0.to_string(),
            self.ledger.tickets.ticket(self.id).map_or("-".to_owned(), |it| output::inert(&it.key)),
            self.title(writer) + muted,
        ]
    }

    pub fn json(&self, writer: Writer<'_>) -> Value {
        let (it, ticket) = (self.incident, self.ledger.tickets.ticket(self.id));
        let mute = it.mute_at(writer.now);
        let handling = |it: &Handling| {
            json!({
                "by": it.by,
                "at": it.at,
                "letters": it.letters,
                "redriven_to": it.redriven_to,
            })
        };
        json!({
            "id": self.id,
            "title": self.title(writer),
            "queue_arn": self.ledger.counts.queue_arn,
            "source_queue_arn": it.source_queue_arn,
            "kind": it.kind,
            "error": it.error,
            "letters": it.letters,
            "open": it.open(),
            "in_queue": it.kept,
            "redriven": it.redriven,
            "discarded": it.discarded,
            "left": it.left,
            "first_sent_at": it.first_sent_at,
            "last_sent_at": it.last_sent_at,
            "expires_at": self.expires_at(),
            "ticket": ticket.map(|it| json!({"key": it.key, "url": it.url})),
            "mute": mute.map(|it| json!({"by": it.by, "at": it.at, "until": it.until})),
            "handlings": it.handlings.iter().map(handling).collect::<Vec<_>>(),
        })
    }
}
