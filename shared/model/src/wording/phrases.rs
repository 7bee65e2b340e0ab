//! Phrases that tickets and chat share.

use super::{IncidentView, Renderer};
use crate::{
    QueueArn, Safe,
    document::{Block, Line},
    human,
    ledger::{Counts, Profile, Reason, Ticket},
    links::{self, Link},
    wording::safe::safe,
};

impl Renderer<'_> {
    pub(super) fn place(&self, queue: &QueueArn) -> Line {
        queue_link(queue).text(safe!(
            " in account {}, {}",
            Safe::identity(queue.account()),
            self.name(queue.region())
        ))
    }

    pub(super) fn ticket_link(&self, ticket: &Ticket) -> Line {
        match Link::parse(&ticket.url) {
            Some(link) => Line::default().link(self.name(&ticket.key), link),
            None => Line::default().code(self.name(&ticket.key)),
        }
    }

    /// The owner and the runbook, where the queue's tags give them.
    pub(super) fn ownership(profile: &Profile) -> impl Iterator<Item = (&'static str, Line)> {
        let owner =
            profile.owner.as_deref().map(|owner| ("Owner", Line::new(Safe::identity(owner))));
        let link = profile.runbook.as_deref().and_then(Link::parse);
        owner
            .into_iter()
            .chain(link.map(|link| ("Runbook", Line::default().link("open the runbook", link))))
    }

    /// A fact for each of the queue's tags that has no effect.
    pub(super) fn problems(&self, profile: &Profile) -> impl Iterator<Item = (&'static str, Line)> {
        profile.problems.iter().map(|problem| ("Ignored tag", Line::new(self.name(problem))))
    }

    pub(super) fn assignee_refusal(assignee: &str) -> Line {
        let line = Line::new("the tracker would not take ").code(Safe::identity(assignee));
        line.text(", who may have left. Change the setting ").code("TRACKER_ASSIGNEE").text(".")
    }

    /// Says how many letters are not archived and why, if any are not.
    pub(super) fn shortfall(&self, counts: &Counts) -> Vec<Block> {
        let Some(shortfall) = counts.shortfall().filter(|it| it.not_archived > 0) else {
            return Vec::new();
        };
        let letters = human::count(shortfall.not_archived, "letter");
        let line = Line::default()
            .strong(safe!(
                "{} in this queue could not be reached, and may expire unarchived:",
                letters
            ))
            .text(safe!(" {}.", shortfall.reason.explain()));
        match shortfall.reason {
            reason if reason.is_limit_of_keep() => vec![
                Block::Paragraph(
                    line.text(" To archive them all, and delete them from the queue:"),
                ),
                Block::Code(safe!(
                    "dlo sweep {} --mode drain --bucket {}",
                    counts.queue_arn,
                    self.shown_bucket()
                )),
            ],
            Reason::ArchiveFailed | Reason::QueueFailed => {
                vec![Block::Paragraph(
                    line.text(" The log of ").code("archive-to-s3").text(" has the error."),
                )]
            }
            _ => vec![Block::Paragraph(line)],
        }
    }

    /// Not masked, since a command must work as pasted. Only a bucket's own characters get through.
    pub(super) fn shown_bucket(&self) -> Safe {
        Safe::vouch(
            self.bucket
                .chars()
                .filter(|c| c.is_ascii_alphanumeric() || ".-".contains(*c))
                .collect(),
        )
    }
}

impl IncidentView<'_> {
    /// `12 letters since 09:30`, and what has become of them.
    pub(super) fn status_line(&self) -> Line {
        let incident = self.incident;
        let line = Line::default()
            .strong(human::count(incident.letters, "letter"))
            .text(safe!(" since {}", human::time(incident.first_sent_at)));
        if incident.open() == incident.letters {
            return line.text(".");
        }
        let statuses = [
            (incident.redriven, "redriven"),
            (incident.discarded, "discarded"),
            (incident.left, "left the queue"),
            (incident.aged, "closed with age"),
            (incident.erased, "erased"),
        ];
        let statuses = statuses.into_iter().filter(|(count, _)| *count > 0);
        let open = line.text(safe!(": {} open", human::number(incident.open())));
        statuses
            .fold(open, |line, (count, status)| {
                line.text(safe!(", {} {}", human::number(count), status))
            })
            .text(".")
    }

    pub(super) fn expiry(&self) -> Line {
        let now = self.renderer.now;
        Line::new(match self.incident.expires_at(self.ledger.counts.retention) {
            Some(at) if at > now => {
                safe!("{} (in {})", human::time(at), human::duration(at.duration_since(now)))
            }
            Some(at) => safe!("{} (passed; the archive has its copy)", human::time(at)),
            None => "none is left in the queue; the archive has them".into(),
        })
    }

    pub(super) fn ticket_link(&self) -> Option<Line> {
        Some(self.renderer.ticket_link(self.ledger.tickets.ticket(self.id)?))
    }

    /// A `dlo` command about this incident. The ARN makes it refuse another account's credentials.
    pub(super) fn command(&self, words: &'static str) -> Safe {
        safe!(
            "dlo {} {} --queue {} --bucket {}",
            words,
            self.id,
            self.ledger.counts.queue_arn,
            self.renderer.shown_bucket()
        )
    }
}

pub(super) fn queue_link(queue: &QueueArn) -> Line {
    Line::default().link(safe!("{}", queue.name()), links::queue(queue))
}
