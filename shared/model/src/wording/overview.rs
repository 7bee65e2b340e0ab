//! Documents that cover the whole stack: the weekly digest, and the list of a storm's incidents.

use super::{IncidentView, Renderer, notice::more};
use crate::{
    Safe,
    document::{Block, Document, Line},
    human,
    ledger::{
        Ledger, List,
        plan::ticket::{QUEUE_TICKETS_PER_HOUR, STACK_TICKETS_PER_HOUR},
    },
    wording::safe::safe,
};

const DIGEST_LINES: usize = 10;
const LIST_LINES: usize = 200;

impl Renderer<'_> {
    pub fn digest(&self, ledgers: &[Ledger]) -> Document {
        let views = ledgers.iter().flat_map(|ledger| {
            ledger.counts.incidents.keys().filter_map(|id| self.incident_view(ledger, *id))
        });
        let mut open: Vec<_> = views.filter(|view| view.incident.open() > 0).collect();
        open.sort_by_key(|view| std::cmp::Reverse(view.incident.open()));
        let mut lines: Vec<_> =
            open.iter().take(DIGEST_LINES).map(IncidentView::digest_item).collect();
        lines.extend(more(open.len(), DIGEST_LINES, "smaller incident"));

        let letters = human::count(open.iter().map(|view| view.incident.open()).sum(), "letter");
        Document {
            title: safe!(
                "Weekly digest: {} open in {}",
                letters,
                human::count(open.len() as u64, "incident")
            ),
            blocks: vec![
                Block::List(lines),
                Block::Code(safe!("dlo incidents --bucket {}", self.shown_bucket())),
            ],
        }
    }

    pub fn list(&self, list: &List) -> Document {
        let title = "Dead letters: more kinds of failure than tickets".into();
        let mut waiting: Vec<_> = list.waiting.values().flatten().collect();
        if waiting.is_empty() {
            let line = Line::new(
                "Every incident that was listed here now has its own ticket, or no open letter.",
            );
            return Document { title, blocks: vec![Block::Paragraph(line)] };
        }
        waiting.sort_by_key(|it| std::cmp::Reverse(it.letters));
        let mut lines: Vec<_> = (waiting.iter().take(LIST_LINES))
            .map(|listed| {
                let line = Line::new(safe!("{}: ", human::count(listed.letters, "letter")))
                    .code(self.name(&listed.title));
                line.text(safe!(" (incident {})", listed.incident))
            })
            .collect();
        lines.extend(more(waiting.len(), LIST_LINES, "smaller incident"));
        let [queue, stack] =
            [QUEUE_TICKETS_PER_HOUR, STACK_TICKETS_PER_HOUR].map(|it| human::number(it as u64));
        let count = human::count(waiting.len() as u64, "incident");
        let summary =
            Line::default().strong(safe!("Waiting for a ticket: {}.", count)).text(safe!(
                " Their letters are archived. So many at once often have one cause. Tickets follow \
             largest first, {} an hour for a queue and {} for the stack.",
                queue,
                stack
            ));
        let command = safe!("dlo incidents --bucket {}", self.shown_bucket());
        Document {
            title,
            blocks: vec![Block::Paragraph(summary), Block::Code(command), Block::List(lines)],
        }
    }
}

impl IncidentView<'_> {
    fn digest_item(&self) -> Line {
        let oldest = self.incident.oldest_open_sent_at().unwrap_or(self.incident.first_sent_at);
        let age = human::duration(self.renderer.now.duration_since(oldest));
        let mut line = self.item(self.incident.open()).text(safe!(", {} old", age));
        if let Some(owner) = self.ledger.counts.profile.owner.as_deref().map(Safe::identity) {
            line = line.text(safe!(", owned by {}", owner));
        }
        if self.incident.mute_at(self.renderer.now).is_some() { line.text(", muted") } else { line }
    }
}
