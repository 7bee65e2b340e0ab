//! What has happened to an incident, for a comment or for chat.

use super::{IncidentView, Renderer, redrives::outcome};
use crate::{
    document::{Block, Document, Line},
    human,
    ledger::{CloseReason, News, Ticket, plan::ticket::Update},
    wording::safe::safe,
};

impl IncidentView<'_> {
    pub fn comment(&self, update: &Update) -> Document {
        let mut blocks = Vec::new();
        if update.reopen {
            blocks.push(headed(
                "It is back.",
                Line::new("New letters have arrived since this ticket was closed."),
            ));
        }
        if update.is_still_arriving {
            blocks.push(headed(
                "Letters are still arriving.",
                Line::new(safe!(
                    "The latest was sent at {}.",
                    human::time(self.incident.last_sent_at)
                )),
            ));
        }
        blocks.extend(update.news.iter().flat_map(|news| self.news(*news)));
        if self.incident.merged_into.is_none() {
            blocks.push(Block::Paragraph(self.status_line()));
        }
        if update.close == Some(CloseReason::Done) {
            blocks.push(Block::Paragraph(Line::new(
                "Closing, since no letter is open. New letters will reopen this.",
            )));
        }
        Document { title: self.title(), blocks }
    }

    pub(super) fn news(&self, news: News) -> Vec<Block> {
        match news {
            News::Grew { from } => {
                let from = human::number(from);
                let to = human::count(self.incident.letters, "letter");
                vec![headed("It has grown tenfold,", Line::new(safe!("from {} to {}.", from, to)))]
            }
            News::Handled { after } => {
                self.incident.handled_after(after).map(|it| self.handling(it)).collect()
            }
            News::Outcome { after } => self.incident.concluded_after(after).map(outcome).collect(),
            News::Left { letters } => {
                let left =
                    safe!("{} left the queue, cause unknown.", human::count(letters, "letter"));
                let line = Line::default().strong(left).text(
                    " A purge, expiry and a redrive from the console look alike. The archive still \
                     has them:",
                );
                vec![Block::Paragraph(line), Block::Code(self.command("letters --incident"))]
            }
            News::Moved { letters } => {
                let moved = safe!("{} moved to other incidents,", human::count(letters, "letter"));
                let line = Line::default().strong(moved).text(" which say more about the cause.");
                vec![Block::Paragraph(line)]
            }
            News::Merged { into } => {
                let survivor = self
                    .other(into)
                    .map_or(Line::new(safe!("incident {}", into)), |view| view.mention());
                let line =
                    Line::new("Their errors differ in one word only, so its letters are now in ");
                vec![headed("This is a duplicate.", line.then(survivor).text("."))]
            }
            News::Erased { letters } => {
                let erased = safe!("{} erased", human::count(letters, "letter"));
                let line = Line::default().strong(erased).text(" from the archive, with ");
                vec![Block::Paragraph(line.code("dlo erase").text("."))]
            }
            News::Aged => self.aged(),
            News::Expiring => self.expiring(),
            News::Aging => self.aging(),
        }
    }

    fn aged(&self) -> Vec<Block> {
        let aged = safe!("{} closed with age:", human::count(self.incident.aged, "letter"));
        let line =
            Line::default().strong(aged).text(" nobody redrove or discarded them in 14 days.");
        self.offer_redrive(line, " The archive can still send them:", " --from archive")
    }

    fn aging(&self) -> Vec<Block> {
        let at = human::time(self.incident.ages_at().unwrap_or(self.renderer.now));
        let line = Line::new(safe!(
            "A drained letter is open for 14 days, and the oldest closes at {}. The archive keeps them.",
            at
        ));
        self.about_to_expire(line)
    }

    fn expiring(&self) -> Vec<Block> {
        let counts = &self.ledger.counts;
        let archived = human::number(self.incident.kept);
        let unarchived = human::number(counts.not_archived());
        let line = Line::new("The oldest goes at ").then(self.expiry()).text(safe!(
            ". Safe in the archive: {}. Not archived, in the whole queue: {}.",
            archived,
            unarchived
        ));
        let mut blocks = self.about_to_expire(line);
        blocks.extend(self.renderer.shortfall(counts));
        blocks
    }

    fn about_to_expire(&self, when: Line) -> Vec<Block> {
        let lead = Line::default().strong("Letters are about to expire.").text(" ").then(when);
        self.offer_redrive(lead, " To send them back before then:", "")
    }
}

impl Renderer<'_> {
    /// The comment on a ticket that was made without its assignee.
    pub fn not_assigned(&self, assignee: &str) -> Document {
        let blocks = vec![headed("Nobody is assigned:", Self::assignee_refusal(assignee))];
        Document { title: "Not assigned".into(), blocks }
    }

    /// The comment that follows "Closing" or "It is back", if the tracker then refuses.
    pub fn state_unchanged(&self, reason: &str) -> Document {
        let why = Line::new("Please do it by hand. ").code(self.name(reason));
        let blocks = vec![headed("This ticket's state could not be changed.", why)];
        Document { title: "Not changed".into(), blocks }
    }

    /// The comment on a second ticket for one incident.
    pub fn duplicate_of(&self, original: &Ticket) -> Document {
        let line = Line::new("A duplicate of ").then(self.ticket_link(original)).text(".");
        Document { title: "Duplicate".into(), blocks: vec![Block::Paragraph(line)] }
    }
}

fn headed(heading: &'static str, rest: Line) -> Block {
    Block::Paragraph(Line::default().strong(heading).text(" ").then(rest))
}
