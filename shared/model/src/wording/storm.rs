//! The list of a storm's incidents, which covers the whole stack.

use super::{Renderer, notice::more};
use crate::{
    document::{Block, Document, Line},
    human,
    ledger::{
        List,
        plan::ticket::{QUEUE_TICKETS_PER_HOUR, STACK_TICKETS_PER_HOUR},
    },
    wording::safe::safe,
};

const LIST_LINES: usize = 200;

impl Renderer<'_> {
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
