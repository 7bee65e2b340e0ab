//! The chat message about an alarm, or anything else on the topic.

use linkify::{LinkFinder, LinkKind};

use super::{Renderer, notice::more};
use crate::{
    Safe,
    alarm::{Alarm, Metric, State},
    document::{Block, Document, Line},
    human,
    ledger::{Counts, Incident, Ledger},
    links::{self, Link},
    wording::safe::safe,
};

/// CloudWatch allows 1,024 characters, and a mask can be longer than what it hides.
const PROSE_MAX_CHARS: usize = 1_200;
const PROSE_MAX_LINES: usize = 20;
const NAME_MAX_CHARS: usize = 255;
const METRICS_LISTED: usize = 5;
const TEXT_MAX_CHARS: usize = 2_500;
const INCIDENTS_LISTED: usize = 5;

/// What is known of the dead-letter queue that an alarm watches.
pub enum Backlog {
    /// The alarm is about something else, or the queue has not been swept yet.
    None,
    Unreadable,
    Known(Box<Ledger>),
}

impl Backlog {
    pub fn counts(&self) -> Option<&Counts> {
        match self {
            Self::Known(ledger) => Some(&ledger.counts),
            Self::None | Self::Unreadable => None,
        }
    }
}

impl Renderer<'_> {
    pub fn alarm(&self, alarm: &Alarm, backlog: &Backlog) -> Document {
        let name = self.alarm_name(&alarm.name);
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

        let prose = alarm.description.iter().chain(&alarm.reason);
        let mut blocks: Vec<_> = prose.flat_map(|text| self.paragraphs(text)).collect();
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
        let subject = subject.map(|subject| self.name(subject));
        let title = subject.filter(|subject| !subject.as_str().is_empty());
        Document {
            title: title.unwrap_or("Message on the alarm topic".into()),
            blocks: vec![Block::Code(self.masker.block(body, TEXT_MAX_CHARS))],
        }
    }

    /// The line that keeps an idle channel from being switched off.
    pub fn sign_of_life(&self) -> Document {
        let line = Line::new(
            "Nothing has been posted here for a while. This line keeps the webhook from being switched off, and needs no action.",
        );
        let title = "Dead Letter Office is still connected".into();
        Document { title, blocks: vec![Block::Paragraph(line)] }
    }

    fn alarm_name(&self, name: &str) -> Safe {
        self.masker.alarm_text(&name.replace('\n', " "), NAME_MAX_CHARS)
    }

    /// One for each line of the text.
    fn paragraphs(&self, text: &str) -> Vec<Block> {
        let masked = self.masker.alarm_text(text, PROSE_MAX_CHARS);
        let lines = masked.as_str().lines().map(str::trim).filter(|line| !line.is_empty());
        let mut lines: Vec<_> = lines.map(str::to_owned).collect();
        if lines.len() > PROSE_MAX_LINES {
            let rest = lines.split_off(PROSE_MAX_LINES - 1);
            lines.push(rest.join(" "));
        }
        lines.into_iter().map(|line| Block::Paragraph(with_links(&Safe::vouch(line)))).collect()
    }

    /// `CPUUtilization in AWS/EC2, InstanceId i-0abc1234`
    fn metric(&self, metric: &Metric) -> Line {
        let name = Line::default().code(self.alarm_name(&metric.name));
        let line = name.text(" in ").code(self.alarm_name(&metric.namespace));
        metric.dimensions.iter().fold(line, |line, (name, value)| {
            line.text(safe!(", {} ", self.alarm_name(name))).code(self.alarm_name(value))
        })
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
        let name = self.alarm_name(&alarm.name);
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
        let metrics = alarm.metrics.iter().take(METRICS_LISTED).map(|it| self.metric(it));
        let metrics = metrics.chain(more(alarm.metrics.len(), METRICS_LISTED, "other metric"));
        let mut facts: Vec<_> = metrics.map(|line| ("Metric", line)).collect();
        facts.push(("Alarm", line));
        facts.extend(alarm.changed_at.map(|at| ("Since", Line::new(human::time(at)))));
        Block::Facts(facts)
    }
}

/// Escaping would break an address that stayed text, so each becomes a link.
fn with_links(text: &Safe) -> Line {
    let mut finder = LinkFinder::new();
    let spans = finder.kinds(&[LinkKind::Url]).spans(text.as_str());
    spans.fold(Line::default(), |line, span| {
        let words = Safe::vouch(span.as_str().to_owned());
        match span.kind().and_then(|_| Link::parse(span.as_str())) {
            Some(link) => line.link(words, link),
            None => line.text(words),
        }
    })
}
