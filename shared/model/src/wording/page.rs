//! What the pager is sent. A phone reads out the title alone, so that has the cause and the count.

use super::{IncidentView, Renderer, notice::more};
use crate::{
    IncidentId,
    document::{Block, Document, Line},
    human,
    ledger::Ledger,
    wording::safe::safe,
};

const STORM_LINES: usize = 10;

impl IncidentView<'_> {
    pub fn page(&self) -> Document {
        let counts = &self.ledger.counts;
        let facts = [
            ("Letters", Some(self.status_line())),
            ("Cause", self.cause_line()),
            ("Ticket", self.ticket_or_why_not()),
            ("Queue", Some(self.renderer.place(&counts.queue_arn))),
            ("Oldest letter expires", Some(self.expiry())),
            ("Incident", Some(Line::default().code(safe!("{}", self.id)))),
            ("Next step", Some(Line::default().code(self.command("show")))),
        ];
        let known = facts.into_iter().filter_map(|(label, line)| Some((label, line?)));
        let open = human::count(self.incident.open(), "letter");
        Document {
            title: safe!("{} ({})", self.title(), open),
            blocks: vec![Block::Facts(known.chain(Renderer::ownership(&counts.profile)).collect())],
        }
    }
}

impl Renderer<'_> {
    /// `ids` are the storm's incidents in the first queue to reach the pager, largest first.
    pub fn storm_page(&self, ledger: &Ledger, ids: &[IncidentId]) -> Document {
        let views = ids.iter().take(STORM_LINES).filter_map(|id| self.incident_view(ledger, *id));
        let mut lines: Vec<_> = views.map(|view| view.item(view.incident.open())).collect();
        lines.extend(more(ids.len(), STORM_LINES, "smaller incident"));

        let queue = &ledger.counts.queue_arn;
        let scope = "This one alert stands for them all, in every queue, until none is open.";
        let command = safe!("dlo incidents --bucket {}", self.shown_bucket());
        let mut facts = vec![
            ("Storm", Line::new(scope)),
            ("Queue", self.place(queue)),
            ("Next step", Line::default().code(command)),
        ];
        facts.extend(Self::ownership(&ledger.counts.profile));
        let incidents = human::count(ids.len() as u64, "incident");
        Document {
            title: safe!(
                "Dead letters: many failures at once, with {} in {}",
                incidents,
                queue.name()
            ),
            blocks: vec![Block::List(lines), Block::Facts(facts)],
        }
    }
}
