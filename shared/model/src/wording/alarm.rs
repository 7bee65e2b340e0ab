//! The chat message about an alarm, or anything else on the topic.

use super::{Renderer, notice::more};
use crate::{
    alarm::{Alarm, State},
    document::{Block, Document, Line},
    human,
    ledger::{Incident, Ledger},
    links,
    wording::safe::safe,
};

const PROSE_MAX_CHARS: usize = 1_000;
const TEXT_MAX_CHARS: usize = 2_500;
const INCIDENTS_LISTED: usize = 5;

/// What is known of the dead-letter queue that an alarm watches.
pub enum Backlog {
    /// The alarm is about something else, or the queue has not been swept yet.
    None,
    Unreadable,
    Known(Box<Ledger>),
}

impl Renderer<'_> {
    pub fn alarm(&self, alarm: &Alarm, backlog: &Backlog) -> Document {
        let name = self.name(&alarm.name);
        let title = match (alarm.state, alarm.previous, backlog) {
            (State::Alarm, ..) => safe!("Alarm: {}", name),
            (State::InsufficientData, ..) => safe!("No data: {}", name),
            (State::Ok, _, Backlog::Known(ledger)) if ledger.counts.open_letters() > 0 => {
                let open = human::count(ledger.counts.open_letters(), "letter");
                safe!("Alarm is OK, with {} still open: {}", open, name)
            }
            (State::Ok, Some(State::Alarm), Backlog::None | Backlog::Known(_)) => {
                safe!("Recovered: {}", name)
            }
            (State::Ok, ..) => safe!("Alarm is OK: {}", name),
        };

        let prose =
            |text: &String| Block::Paragraph(Line::new(self.masker.line(text, PROSE_MAX_CHARS)));
        let mut blocks: Vec<_> = alarm.description.iter().chain(&alarm.reason).map(prose).collect();
        match backlog {
            Backlog::None => {}
            Backlog::Unreadable => blocks.push(Block::Paragraph(Line::new(
                "The queue's incidents could not be read from S3, so letters may still be open.",
            ))),
            Backlog::Known(ledger) => blocks.extend(self.open_incidents(ledger)),
        }
        blocks.push(self.alarm_facts(alarm));
        Document { title, blocks }
    }

    pub fn text(&self, subject: Option<&str>, body: &str) -> Document {
        Document {
            title: subject
                .map_or("Message on the alarm topic".into(), |subject| self.name(subject)),
            blocks: vec![Block::Code(self.masker.block(body, TEXT_MAX_CHARS))],
        }
    }

    fn open_incidents(&self, ledger: &Ledger) -> Option<Block> {
        let mut open = ledger.counts.largest_first();
        open.retain(|(_, incident)| incident.open() > 0);
        let item = |(id, incident): &(_, &Incident)| {
            Some(self.incident_view(ledger, *id)?.item(incident.open()))
        };
        let mut lines: Vec<_> = open.iter().take(INCIDENTS_LISTED).filter_map(item).collect();
        lines.extend(more(open.len(), INCIDENTS_LISTED, "smaller incident"));
        (!lines.is_empty()).then_some(Block::List(lines))
    }

    fn alarm_facts(&self, alarm: &Alarm) -> Block {
        let name = self.name(&alarm.name);
        let mut line = match &alarm.region {
            Some(region) => {
                Line::default().link(name, links::alarm(&alarm.partition, region, &alarm.name))
            }
            None => Line::default().code(name),
        };
        if let Some(account) = &alarm.account {
            line = line.text(safe!(" in account {}", self.name(account)));
        }
        if let Some(region) = &alarm.region {
            line = line.text(safe!(", {}", self.name(region)));
        }
        let mut facts = vec![("Alarm", line)];
        facts.extend(alarm.changed_at.map(|at| ("Since", Line::new(human::time(at)))));
        Block::Facts(facts)
    }
}
