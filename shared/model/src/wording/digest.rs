//! The weekly review in chat: the figures of `dlo report`, and what is still open.

use std::cmp::Reverse;

use super::{IncidentView, Renderer, notice::more, quiet_label};
use crate::{
    Safe,
    document::{Block, Document, Line},
    human,
    ledger::{
        Ledger,
        report::{Figures, QueueReport},
    },
    wording::safe::safe,
};

const DIGEST_LINES: usize = 10;

impl Renderer<'_> {
    /// `reports` are of the last week. A ledger whose index could not be read has none.
    pub fn digest(&self, ledgers: &[Ledger], reports: &[QueueReport]) -> Document {
        let views = ledgers.iter().flat_map(|ledger| {
            ledger.counts.incidents.keys().filter_map(|id| self.incident_view(ledger, *id))
        });
        let mut open: Vec<_> = views.filter(|view| view.incident.open() > 0).collect();
        open.sort_by_key(|view| Reverse(view.incident.open()));
        let mut lines: Vec<_> =
            open.iter().take(DIGEST_LINES).map(IncidentView::digest_item).collect();
        lines.extend(more(open.len(), DIGEST_LINES, "smaller incident"));

        let mut facts = week_facts(&reports.iter().map(|report| &report.figures).sum());
        facts.extend(quiet_facts(&open));
        let unread = ledgers.len().saturating_sub(reports.len()) as u64;
        if unread > 0 {
            let line = safe!("{} that could not be read", human::count(unread, "queue"));
            facts.push(("Not in these figures", Line::new(line)));
        }
        let letters = human::count(open.iter().map(|view| view.incident.open()).sum(), "letter");
        let incidents = human::count(open.len() as u64, "incident");
        Document {
            title: safe!("Weekly digest: {} open in {}", letters, incidents),
            blocks: vec![
                Block::List(lines),
                Block::Facts(facts),
                Block::Code(safe!("dlo report --bucket {}", self.shown_bucket())),
            ],
        }
    }
}

/// The first is always there, and the others only if they have something to say.
fn week_facts(week: &Figures) -> Vec<(&'static str, Line)> {
    let letters = |count| human::count(count, "letter");
    let arrivals = safe!(
        "{} in {}, with {} and {} that came back",
        letters(week.statuses.letters),
        human::count(week.incidents, "incident"),
        human::count(week.new_causes, "new cause"),
        human::number(week.returning_causes)
    );
    let (sent, back) = (letters(week.sent_back), human::number(week.came_back));
    let (aged, left) = (human::number(week.aged_unhandled), human::number(week.left_unhandled));
    let is_any_unhandled = week.aged_unhandled + week.left_unhandled > 0;
    let facts = [
        ("This week", Some(arrivals)),
        ("Median time to a ticket", week.time_to_ticket.median().map(human::duration)),
        ("Median time to resolution", week.time_to_resolution.median().map(human::duration)),
        ("Redriven", (week.sent_back > 0).then(|| safe!("{}, and {} came back", sent, back))),
        ("Expiring within a week", (week.expiring > 0).then(|| letters(week.expiring))),
        (
            "Closed with no one acting",
            is_any_unhandled.then(|| safe!("{} aged, and {} left the queue", aged, left)),
        ),
    ];
    facts.into_iter().filter_map(|(label, text)| Some((label, Line::new(text?)))).collect()
}

/// These are often the smallest incidents, which the list leaves out.
fn quiet_facts(open: &[IncidentView<'_>]) -> Vec<(&'static str, Line)> {
    let held = open.iter().filter(|view| view.hold().is_some());
    let (ignored, small): (Vec<_>, Vec<_>) = held.partition(|view| view.incident.is_ignored());
    let fact = |(label, views): (_, Vec<&IncidentView<'_>>)| {
        let letters = human::count(views.iter().map(|view| view.incident.open()).sum(), "letter");
        let line =
            Line::new(safe!("{} in {}", letters, human::count(views.len() as u64, "incident")));
        (!views.is_empty()).then_some((label, line))
    };
    [("Held back as too few", small), ("Ignored", ignored)].into_iter().filter_map(fact).collect()
}

impl IncidentView<'_> {
    fn digest_item(&self) -> Line {
        let oldest = self.incident.oldest_open_sent_at().unwrap_or(self.incident.first_sent_at);
        let age = human::duration(self.renderer.now.duration_since(oldest));
        let mut line = self.item(self.incident.open()).text(safe!(", {} old", age));
        if let Some(owner) = self.ledger.counts.profile.owner.as_deref().map(Safe::identity) {
            line = line.text(safe!(", owned by {}", owner));
        }
        quiet_label(self.ledger, self.id, self.renderer.now)
            .into_iter()
            .fold(line, |line, label| line.text(", ").text(label))
    }
}
