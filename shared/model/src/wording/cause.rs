//! What is known of an incident's cause, and how it is known.

use super::IncidentView;
use crate::{
    Safe,
    document::{Block, Line},
    human,
    ledger::{IncidentBasis, Sampled},
    links::{self, Link},
    wording::safe::safe,
};

const QUOTE_MAX_CHARS: usize = 1_500;

impl IncidentView<'_> {
    /// The part of a ticket that follows its first line.
    pub(super) fn cause_blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::from_iter(self.cause_line().map(Block::Paragraph));
        blocks.extend(self.error().map(|error| self.quote(error)));
        match self.incident.basis {
            IncidentBasis::Shape { .. } => blocks.extend(self.no_cause_details()),
            IncidentBasis::NotLookedUp => blocks.push(Block::List(self.sample())),
            IncidentBasis::LoggedError | IncidentBasis::BatchError if self.incident.seen == 0 => {
                blocks.extend(
                    self.line_to_add("To be certain next time, log the id with the error:"),
                );
            }
            _ => {}
        }
        if let Some(error) = self.researched_error() {
            let line =
                self.log_link("The consumer's log").text(" says, of one of the first letters:");
            blocks.extend([Block::Paragraph(line), self.quote(error)]);
        }
        blocks
    }

    /// Nothing, where the title says it all.
    pub(super) fn cause_line(&self) -> Option<Line> {
        Some(match self.incident.basis {
            IncidentBasis::LoggedError => self.logged_cause(),
            IncidentBasis::BatchError => Line::default()
                .strong("Their batches failed, and some of them may be healthy.")
                .text(" ")
                .then(self.log_link("The consumer's log"))
                .text(" does not show which message threw.")
                .then(self.advice_on_batches()),
            IncidentBasis::Bystanders => Line::default()
                .strong("Nothing shows that these letters are at fault.")
                .text(" ")
                .then(self.log_link("The consumer's log"))
                .text(" shows that another message of their batch threw, and Lambda then fails the whole batch. Some may have been processed before that.")
                .then(self.advice_on_batches()),
            IncidentBasis::Shape { .. } if self.researched_error().is_none() => self.why_no_cause(),
            IncidentBasis::NotLookedUp => Line::default().strong("Not looked up.").text(
                " There are too many, and no field tells their causes apart. Later sweeps go on looking, \
                 and move each letter to its cause. A sample had these:",
            ),
            IncidentBasis::Awaited if self.ledger.counts.awaits_cause(self.incident, self.renderer.now) => Line::new(
                "These are archived. Each moves to the incident of its cause when the consumer's log shows it, or is called \"cause not known\" after five minutes.",
            ),
            IncidentBasis::Awaited => Line::default()
                .strong("These are archived, but the search for their cause does not finish.")
                .text(" The log of ")
                .code("archive-to-s3")
                .text(" says why."),
            _ => return None,
        })
    }

    fn logged_cause(&self) -> Line {
        let (seen, letters) = (self.incident.seen, self.incident.letters);
        let log = self.log_link("the consumer's log");
        let line = if self.incident.inferred == 0 {
            Line::new("Found in ").then(log).text(", by each letter's id.")
        } else if seen > 0 {
            let confirmed =
                safe!("Confirmed in {} of {}", human::number(seen), human::number(letters));
            Line::default()
                .strong(confirmed)
                .text(", by their ids in ")
                .then(log)
                .text(". For the rest it is an inference.")
        } else {
            Line::default().strong("This is an inference.").text(" The letters' ids are not in ").then(log).text(
                ". It has this error at the times when they were received, or with an id from their payloads.",
            )
        };
        if self.may_quote() && self.error().is_none() {
            return line
                .text(" Only its type is shown here, because the rest may quote another message.");
        }
        line
    }

    fn advice_on_batches(&self) -> Line {
        let setting = Line::default().code("ReportBatchItemFailures");
        if self.function().is_some_and(|function| function.reports_item_failures) {
            return Line::new(" The event source mapping has ")
                .then(setting)
                .text(", but the handler threw. Catch each message's error, and report it in ")
                .code("batchItemFailures")
                .text(".");
        }
        Line::new(" To fail only the message that throws, report batch item failures: set ")
            .then(setting)
            .text(" on the event source mapping, and return ")
            .code("batchItemFailures")
            .text(" from the handler.")
    }

    fn sample(&self) -> Vec<Line> {
        let sampled: u64 = self.description.sample.iter().map(|it| it.letters).sum();
        let line = |Sampled { incident, letters }: &Sampled| {
            let share =
                Line::new(safe!("{} of {}: ", human::number(*letters), human::number(sampled)));
            match incident.and_then(|id| self.other(id)) {
                Some(view) => share.then(view.mention()),
                None => share.text("no cause found"),
            }
        };
        self.description.sample.iter().map(line).collect()
    }

    /// Its title, and its ticket or else its id.
    pub(super) fn mention(&self) -> Line {
        let ticket =
            self.ticket_link().unwrap_or_else(|| Line::new(safe!("(incident {})", self.id)));
        Line::default().code(self.title()).text(" ").then(ticket)
    }

    /// `text`, as a link into the consumer's log if its group is known.
    pub(super) fn log_link(&self, text: &'static str) -> Line {
        match self.log_address() {
            Some(link) => Line::default().link(text, link),
            None => Line::new(text),
        }
    }

    fn log_address(&self) -> Option<Link> {
        let researched = self.research().filter(|it| it.logged_error.is_some());
        let group = self.log_group().or(researched.and_then(|it| it.log_group.as_deref()))?;
        let (queue, example) = (&self.ledger.counts.queue_arn, self.evidence.examples.first()?);
        if self.incident.seen == 0 && researched.is_none() {
            return Some(links::log(
                queue,
                group,
                self.evidence.first_received_at.unwrap_or(example.sent_at),
            ));
        }
        // A job's id comes out of the letter, so it is masked even inside a link.
        let job_id = example.request_id.iter().filter(|_| self.may_quote());
        let ids: Vec<Safe> =
            job_id.chain([&example.message_id]).map(|id| self.renderer.name(id)).collect();
        Some(links::log_search(queue, group, &ids, example.sent_at))
    }

    pub(super) fn quote(&self, error: &str) -> Block {
        Block::Code(self.renderer.masker.block(error, QUOTE_MAX_CHARS))
    }
}
