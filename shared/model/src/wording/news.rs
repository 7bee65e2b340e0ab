//! What has happened to an incident, for a comment or for chat.

use super::{Case, Writer};
use crate::{
    document::{Block, Document, Line},
    human,
    ledger::{Handling, News, Ticket},
    plan::ticket::Update,
    safe::safe,
};

impl Case<'_> {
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
        blocks.push(Block::Paragraph(self.standing()));
        if update.close {
            blocks.push(Block::Paragraph(Line::new(
                "Closing, since no letter is open. New letters will reopen this.",
            )));
        }
        Document { title: self.title(), blocks }
    }

    pub(super) fn news(&self, news: News) -> Vec<Block> {
        match news {
            News::Grew { from } => {
                let (from, to) =
                    (human::number(from), human::count(self.incident.letters, "letter"));
                vec![headed("It has grown tenfold,", Line::new(safe!("from {} to {}.", from, to)))]
            }
            News::Handled { after } => self.incident.handled_after(after).map(handling).collect(),
            News::Left { letters } => {
                let left =
                    safe!("{} left the queue, cause unknown.", human::count(letters, "letter"));
                let line = Line::default().strong(left).text(
                    " A purge, expiry and a redrive from the console look alike. The archive still \
                     has them:",
                );
                vec![Block::Paragraph(line), Block::Code(self.command("letters --incident"))]
            }
            News::Expiring => self.expiring(),
        }
    }

    fn expiring(&self) -> Vec<Block> {
        let counts = &self.ledger.counts;
        let (archived, unarchived) =
            (human::number(self.incident.kept), human::number(counts.not_archived()));
        let line = Line::new("The oldest goes at ").then(self.expiry()).text(safe!(
            ". Safe in the archive: {}. Not archived, in the whole queue: {}. To send them back before then:",
            archived,
            unarchived
        ));
        let mut blocks =
            vec![headed("Letters are about to expire.", line), Block::Code(self.redrive_command())];
        blocks.extend(self.writer.shortfall(counts));
        blocks
    }
}

impl Writer<'_> {
    /// The comment on a second ticket for one incident.
    pub fn duplicate_of(&self, original: &Ticket) -> Document {
        let line = Line::new("A duplicate of ").then(self.ticket_link(original)).text(".");
        Document { title: "Duplicate".into(), blocks: vec![Block::Paragraph(line)] }
    }
}

fn handling(handling: &Handling) -> Block {
    let letters = human::count(handling.letters, "letter");
    let what = match &handling.redriven_to {
        Some(queue) => safe!("{} redriven to {}", letters, queue),
        None => safe!("{} discarded", letters),
    };
    let line = Line::default().strong(what).text(" by ").code(handling.shown_by());
    Block::Paragraph(line.text(safe!(" at {}.", human::time(handling.at))))
}

fn headed(heading: &'static str, rest: Line) -> Block {
    Block::Paragraph(Line::default().strong(heading).text(" ").then(rest))
}
