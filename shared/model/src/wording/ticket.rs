//! The description of a ticket.

use jiff::Timestamp;

use super::{IncidentView, Renderer, phrases::queue_link};
use crate::{
    Safe,
    document::{Block, Document, Line},
    human,
    ledger::{Alerts, IncidentBasis, News, keys},
    links,
    wording::safe::safe,
};

const SPARKLINE_BARS: u8 = 24;
const SENT: &str = "Sent";
const EXPIRES: &str = "Oldest letter expires";
const INCIDENT: &str = "Incident";

pub struct Sections {
    pub cause: Vec<Block>,
    pub clues: Vec<Line>,
    pub hints: Vec<Line>,
    /// What came of its redrives.
    pub outcomes: Vec<Block>,
    pub told: Block,
    /// Without those that a page has at its top.
    pub details: Block,
    pub payload: Vec<Block>,
}

impl IncidentView<'_> {
    pub fn ticket(&self) -> Document {
        let mut blocks = vec![Block::Paragraph(self.status_line())];
        blocks.extend(self.cause_blocks());
        blocks.extend(Some(self.clues()).filter(|it| !it.is_empty()).map(Block::List));
        blocks.extend(self.renderer.shortfall(&self.ledger.counts));
        let hints = self.hints();
        if !hints.is_empty() {
            blocks.extend([Block::Heading("Worth checking"), Block::List(hints)]);
        }
        if !self.incident.is_drill() && !self.renderer.bucket.is_empty() {
            blocks.extend([Block::Heading("Next steps"), self.next_steps()]);
            blocks.extend(self.way_back());
        }
        blocks.extend([Block::Heading("Details"), Block::Facts(self.facts())]);
        blocks.extend(self.payload());
        Document { title: self.title(), blocks }
    }

    /// The ticket's text, with what only the ledger knows: its link, who was told, and who did what.
    pub fn dossier(&self, alerts: &Alerts) -> Document {
        let mut document = self.ticket();
        let after = Timestamp::UNIX_EPOCH;
        let history = [News::Handled { after }, News::Outcome { after }]
            .into_iter()
            .flat_map(|it| self.news(it));
        document.blocks.splice(1..1, [self.who_was_told(alerts)].into_iter().chain(history));
        document
    }

    /// The dossier without its commands, for a page that has buttons and lays it out itself.
    pub fn sections(&self, alerts: &Alerts) -> Sections {
        let shortfall = self.renderer.shortfall(&self.ledger.counts);
        let mut details = self.facts();
        details.retain(|(label, _)| ![SENT, EXPIRES, INCIDENT].contains(label));
        Sections {
            cause: self.cause_blocks().into_iter().chain(shortfall).collect(),
            clues: self.clues(),
            hints: self.hints(),
            outcomes: self.news(News::Outcome { after: Timestamp::UNIX_EPOCH }),
            told: self.who_was_told(alerts),
            details: Block::Facts(details),
            payload: self.payload(),
        }
    }

    fn who_was_told(&self, alerts: &Alerts) -> Block {
        let mute = self.incident.mute_at(self.renderer.now).map(|mute| {
            let until = mute.until.map_or("it is unmuted".into(), human::time);
            ("Muted", Line::new(safe!("by {} until {}", Safe::identity(&mute.by), until)))
        });
        Block::Facts(self.delivery_facts(alerts).into_iter().chain(mute).collect())
    }

    /// What is kept up to date in a ticket whose first text a person has edited.
    pub fn brief(&self) -> Document {
        let mut blocks =
            vec![Block::Heading("Latest counts"), Block::Paragraph(self.status_line())];
        blocks.extend(self.renderer.shortfall(&self.ledger.counts));
        blocks.push(Block::Facts(vec![(SENT, self.arrivals()), (EXPIRES, self.expiry())]));
        Document { title: self.title(), blocks }
    }

    /// The cause and the clues, for a list of incidents.
    pub fn synopsis(&self) -> Document {
        let cause = match self.incident.basis {
            IncidentBasis::NotLookedUp => self.cause_blocks(),
            _ => Vec::from_iter(self.cause_line().map(Block::Paragraph)),
        };
        let quote = self.error().map(|error| self.quote(error));
        let clues: Vec<_> = self.clues().into_iter().chain(self.hints()).collect();
        let list = (!clues.is_empty()).then_some(Block::List(clues));
        let blocks = cause.into_iter().chain(quote).chain(list).collect();
        Document { title: safe!("{}  {}", self.id, self.title()), blocks }
    }

    /// When the letters began to fail, and what they have in common.
    pub fn clues(&self) -> Vec<Line> {
        self.beginning().into_iter().chain(self.differences()).collect()
    }

    fn next_steps(&self) -> Block {
        let steps = [
            ("# Read the letters", Some(self.command("letters --incident"))),
            (
                "# After the fix: it sends 1, then 10, then 100, and stops if they fail",
                self.redrive_command(),
            ),
            ("# Known, and it can wait", Some(safe!("{} --for 7d", self.command("mute")))),
        ];
        let steps = steps.into_iter().filter_map(|(why, command)| Some([why.into(), command?]));
        Block::Code(Safe::lines(steps.flatten()))
    }

    fn arrivals(&self) -> Line {
        let first = self.incident.first_sent_at;
        let last = self.incident.last_sent_at;
        let (bars, each) = self.incident.arrivals.histogram(SPARKLINE_BARS);
        if bars.len() < 2 {
            return Line::new(human::time(last));
        }
        Line::new(safe!("{} to {} ", human::time(first), human::time(last)))
            .code(human::sparkline(&bars))
            .text(safe!(" (a bar is {})", human::duration(each)))
    }

    fn facts(&self) -> Vec<(&'static str, Line)> {
        let renderer = &self.renderer;
        let counts = &self.ledger.counts;
        let evidence = self.evidence;
        let queue = &counts.queue_arn;
        let earlier =
            self.ledger.tickets.incidents.get(&self.id).and_then(|it| it.earlier.as_ref());
        let of_shape = self.description.earlier.and_then(|id| self.other(id));
        let archive = (!renderer.bucket.is_empty()).then(|| {
            let folder = Safe::vouch(keys::letters(queue.name()));
            let link = links::archive(queue, renderer.bucket, folder.as_str());
            Line::default().link(safe!("s3://{}/{}", renderer.shown_bucket(), folder), link)
        });
        let envelopes = (!evidence.envelopes.is_empty())
            .then(|| Line::new(renderer.name(&evidence.envelopes.join(", then "))));
        let example =
            evidence.examples.first().map(|it| Line::default().code(renderer.name(&it.message_id)));
        let ignored = renderer.problems(&counts.profile);

        let facts = [
            ("Earlier ticket", earlier.map(|it| renderer.ticket_link(it))),
            ("Earlier incident, by shape", of_shape.map(|view| view.mention())),
            ("Dead-letter queue", Some(renderer.place(queue))),
            ("Source queue", self.description.source_queue_arn.as_ref().map(queue_link)),
            (SENT, Some(self.arrivals())),
            (EXPIRES, Some(self.expiry())),
            ("Archive", archive),
            ("Not reached", Some(Line::new(human::count(counts.not_archived(), "letter")))),
            ("First message id", example),
            ("Traces", self.traces()),
            ("Wrapped in", envelopes),
            ("Grouped by", Some(self.grouped_by())),
            (INCIDENT, Some(Line::default().code(safe!("{}", self.id)))),
        ];
        let known = facts.into_iter().filter_map(|(label, line)| Some((label, line?)));
        Renderer::ownership(&counts.profile).chain(known).chain(ignored).collect()
    }
}
