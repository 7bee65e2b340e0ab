//! The chat messages about one queue.

use super::{IncidentView, Renderer};
use crate::{
    IncidentId,
    document::{Block, Document, Line},
    human,
    ledger::{Ledger, News, plan::chat::Change},
    wording::safe::safe,
};

const REASON_MAX_CHARS: usize = 300;
const FINDINGS_IN_A_NOTICE: usize = 2;
const SUMMARY_LINES: usize = 10;

impl IncidentView<'_> {
    pub fn notice(&self, change: &Change) -> Document {
        let mut blocks = Vec::new();
        let mut facts = Vec::from_iter(self.ticket_or_why_not().map(|line| ("Ticket", line)));
        match change {
            Change::New | Change::Back => {
                blocks.push(Block::Paragraph(self.status_line()));
                blocks.extend(self.cause_line().map(Block::Paragraph));
                let findings: Vec<_> = self
                    .clues()
                    .into_iter()
                    .take(FINDINGS_IN_A_NOTICE)
                    .chain(self.hints().into_iter().take(1))
                    .collect();
                blocks.extend((!findings.is_empty()).then_some(Block::List(findings)));
                facts.extend([
                    ("Queue", self.renderer.place(&self.ledger.counts.queue_arn)),
                    ("Oldest letter expires", self.expiry()),
                ]);
            }
            Change::Ticketed => {}
            Change::Surged { from } => {
                let now = human::count(self.incident.arrivals.busiest_hour(), "letter");
                let rise = safe!(
                    "It was muted or declined at {} an hour, and has reached {} in an hour. ",
                    human::number(*from),
                    now
                );
                blocks.push(Block::Paragraph(Line::new(rise).then(self.status_line())));
            }
            Change::News(news) => {
                blocks.extend(news.iter().flat_map(|news| self.news(*news)));
                if self.incident.merged_into.is_none() {
                    blocks.push(Block::Paragraph(self.status_line()));
                }
            }
        }
        facts.extend(Renderer::ownership(&self.ledger.counts.profile));
        if *change == Change::New {
            facts.extend(self.held_until_now().map(|line| ("Told now because", line)));
            facts.extend(self.renderer.problems(&self.ledger.counts.profile));
        }
        if matches!(change, Change::New | Change::Back | Change::Ticketed) {
            facts.extend(self.refused_assignee().map(|line| ("Not assigned", line)));
        }
        facts.push(("Incident", Line::default().code(safe!("{}", self.id))));
        blocks.push(Block::Facts(facts));
        Document { title: safe!("{}: {}", self.label(change), self.title()), blocks }
    }

    fn refused_assignee(&self) -> Option<Line> {
        let claim = &self.ledger.tickets.incidents.get(&self.id)?.claim;
        Some(Renderer::assignee_refusal(claim.refused_assignee.as_deref()?))
    }

    pub(super) fn ticket_or_why_not(&self) -> Option<Line> {
        let tickets = &self.ledger.tickets;
        self.ticket_link().or_else(|| {
            self.renderer
                .why_no_ticket(self.ledger)
                .filter(|_| tickets.failure.is_some() || tickets.listed.contains(&self.id))
        })
    }

    /// `12 letters: title #4`
    pub(super) fn item(&self, letters: u64) -> Line {
        let line = Line::new(safe!("{}: ", human::count(letters, "letter"))).code(self.title());
        self.ticket_link().into_iter().fold(line, |line, link| line.text(" ").then(link))
    }
}

impl Renderer<'_> {
    pub fn summary(&self, ledger: &Ledger, changes: &[(IncidentId, Change)]) -> Document {
        let queue = &ledger.counts.queue_arn;
        let views: Vec<_> = changes
            .iter()
            .filter_map(|(id, it)| Some((self.incident_view(ledger, *id)?, it)))
            .collect();
        let item = |(view, change): &(IncidentView<'_>, &Change)| {
            Line::new(safe!("{}, ", view.label(change))).then(view.item(view.incident.letters))
        };
        let mut lines: Vec<_> = views.iter().take(SUMMARY_LINES).map(item).collect();
        lines.extend(more(views.len(), SUMMARY_LINES, "smaller incident"));

        let mut facts =
            Vec::from_iter(self.why_no_ticket(ledger).map(|line| ("Other tickets", line)));
        facts.push(("Queue", self.place(queue)));
        facts.extend(Self::ownership(&ledger.counts.profile));
        let command = safe!("dlo incidents --queue {} --bucket {}", queue, self.shown_bucket());
        let incidents = human::count(views.len() as u64, "incident");
        let open = human::count(ledger.counts.open_letters(), "letter");
        Document {
            title: safe!("{}: {} at once, with {} open", queue.name(), incidents, open),
            blocks: vec![Block::List(lines), Block::Code(command), Block::Facts(facts)],
        }
    }

    pub fn shortfall_notice(&self, Ledger { counts, .. }: &Ledger) -> Document {
        let mut blocks = self.shortfall(counts);
        let place = ("Queue", self.place(&counts.queue_arn));
        blocks.push(Block::Facts(
            std::iter::once(place).chain(Self::ownership(&counts.profile)).collect(),
        ));
        Document {
            title: safe!("{}: some letters are not archived", counts.queue_arn.name()),
            blocks,
        }
    }

    pub fn tags_notice(&self, Ledger { counts, .. }: &Ledger) -> Document {
        let line = Line::new("Letters are still archived, and the stack's defaults apply instead.");
        let mut facts: Vec<_> = self.problems(&counts.profile).collect();
        facts.push(("Queue", self.place(&counts.queue_arn)));
        facts.extend(Self::ownership(&counts.profile));
        Document {
            title: safe!("{}: some tags have no effect", counts.queue_arn.name()),
            blocks: vec![Block::Paragraph(line), Block::Facts(facts)],
        }
    }

    fn why_no_ticket(&self, Ledger { tickets, .. }: &Ledger) -> Option<Line> {
        if let Some(failure) = &tickets.failure {
            return Some(
                Line::new("none yet, and it will follow: ")
                    .code(self.masker.line(&failure.reason, REASON_MAX_CHARS)),
            );
        }
        let list = tickets.list.as_ref().filter(|_| !tickets.listed.is_empty())?;
        Some(
            Line::new("too many came at once, so those waiting are listed in ")
                .then(self.ticket_link(list)),
        )
    }
}

/// `and 3 smaller incidents`, if a list was cut.
pub(super) fn more(all: usize, shown: usize, noun: &'static str) -> Option<Line> {
    (all > shown).then(|| Line::new(safe!("and {}", human::count((all - shown) as u64, noun))))
}

impl IncidentView<'_> {
    fn label(&self, change: &Change) -> &'static str {
        match change {
            Change::New => "New",
            Change::Ticketed => "Ticket opened",
            Change::Back => "It is back",
            Change::Surged { .. } => "Ten times as fast",
            Change::News(news) => match news.last() {
                Some(News::Expiring | News::Aging) => "About to expire",
                Some(News::Grew { .. }) => "Grown tenfold",
                Some(News::Left { .. }) => "Left the queue",
                Some(News::Moved { .. }) => "Moved",
                Some(News::Merged { .. }) => "Merged",
                Some(News::Erased { .. }) => "Erased",
                Some(News::Aged) => "Closed with age",
                Some(News::Outcome { after }) => {
                    let has_returns =
                        self.incident.concluded_after(*after).any(|it| it.returns.total() > 0);
                    if has_returns { "Came back" } else { "Handled" }
                }
                Some(News::Handled { after }) => {
                    let has_sends =
                        self.incident.handled_after(*after).any(|it| it.redriven_to.is_some());
                    if has_sends { "Redriven" } else { "Handled" }
                }
                None => "Handled",
            },
        }
    }
}
