//! How to send an incident's letters back: the command where there is one, and else why not.
//!
//! No command names a destination. A letter can claim any, so `dlo` finds it in the account.

use super::IncidentView;
use crate::{
    DAY, Safe,
    diagnosis::Clue,
    document::{Block, Line},
    human,
    ledger::OriginKind,
    wording::safe::safe,
};

impl IncidentView<'_> {
    /// Nothing, if some of the letters would make it fail.
    pub(super) fn redrive_command(&self) -> Option<Safe> {
        let is_served = self.hardest_origin().is_none_or(|origin| origin <= OriginKind::Rule);
        let (queue, bucket) = (&self.ledger.counts.queue_arn, self.renderer.shown_bucket());
        is_served.then(|| safe!("dlo redrive {} --incident {} --bucket {}", queue, self.id, bucket))
    }

    /// `lead`, ended by `offer` and the command with `options`, or by why there is no command.
    pub(super) fn offer_redrive(
        &self,
        lead: Line,
        offer: &'static str,
        options: &'static str,
    ) -> Vec<Block> {
        match self.redrive_command() {
            Some(command) => {
                vec![
                    Block::Paragraph(lead.text(offer)),
                    Block::Code(safe!("{}{}", command, options)),
                ]
            }
            None => [Block::Paragraph(lead)].into_iter().chain(self.way_back()).collect(),
        }
    }

    /// Where a redrive sends letters that have no source queue, or what to do in its place.
    pub(super) fn way_back(&self) -> Vec<Block> {
        let Some(origin) = self.hardest_origin() else { return Vec::new() };
        let mut blocks = vec![Block::Paragraph(explain(origin))];
        if origin == OriginKind::Stream {
            blocks.push(Block::List(self.stream_ranges()));
        }
        blocks
    }

    /// The one that a redrive can do least for. Nothing, if all came from a source queue.
    fn hardest_origin(&self) -> Option<OriginKind> {
        // Evidence that an earlier version gathered has no origins.
        if self.evidence.clues.contains_key(&Clue::PayloadInStream) {
            return Some(OriginKind::Stream);
        }
        let unknown = self.description.source_queue_arn.is_none().then_some(OriginKind::Unknown);
        self.evidence.origins.kinds.last().copied().or(unknown)
    }

    fn stream_ranges(&self) -> Vec<Line> {
        let origins = &self.evidence.origins;
        let shown = origins.shards.iter().filter(|it| self.may_quote() && it.is_well_formed());
        let mut lines = Vec::new();
        for range in shown {
            let line = Line::default()
                .code(Safe::vouch(range.shard.clone()))
                .text(", from ")
                .code(Safe::vouch(range.first.clone()))
                .text(" to ")
                .code(Safe::vouch(range.last.clone()));
            let until = match range.first_arrived_at.and_then(|at| at.checked_add(DAY).ok()) {
                Some(at) if at > self.renderer.now => safe!(", before {}.", human::time(at)),
                Some(at) => safe!(". Its first 24 hours ended at {}.", human::time(at)),
                None => ".".into(),
            };
            lines.push(line.text(until));
        }
        lines.push(Line::new(if lines.is_empty() || origins.has_more_shards {
            "Not every shard is listed here. Each letter has its own shard, range and time of arrival."
        } else {
            "A range can include records that did not fail. Each letter has its own exact range."
        }));
        lines
    }
}

fn explain(origin: OriginKind) -> Line {
    let found = |text| {
        Line::new(text)
            .text(" It needs the stack's ")
            .code("RedriveTargets")
            .text(" to allow that.")
    };
    let refused = |why, fix| {
        Line::default()
            .strong(why)
            .text(fix)
            .text(" To choose where they go, give a redrive ")
            .code("--to")
            .text(" and a queue or a function.")
    };
    match origin {
        OriginKind::OnFailureDestination => found(
            "A redrive invokes the function whose on-failure destination this queue is, with each event as it was first given.",
        ),
        OriginKind::FunctionDeadLetterQueue => found(
            "A redrive invokes the function whose dead-letter queue this is, with each event as it was first given.",
        )
        .text(" These letters name no function, so if several share the queue it lists them and sends nothing."),
        OriginKind::Subscription => found(
            "A redrive sends each letter to the one SNS subscriber that missed it, and not to the topic.",
        )
        .text(" If that is not a queue or a function, or could be one of several, it says so and sends nothing."),
        OriginKind::Rule => found(
            "A redrive sends each event to the one EventBridge target that missed it, and not to the bus.",
        )
        .text(" If the rule transforms that target's input, it says so and sends nothing."),
        OriginKind::RuleWithOtherTarget => refused(
            "These cannot be sent back to their target.",
            " An EventBridge rule was sending them to something other than a queue or a function.",
        ),
        OriginKind::RuleWithTransformedInput => refused(
            "These cannot be sent back to their target.",
            " They are not whole EventBridge events, so the rule seems to transform its input.",
        ),
        OriginKind::Schedule => refused(
            "These cannot be sent back to their target.",
            " EventBridge Scheduler keeps the call that it tried to make, and may cut it short.",
        ),
        OriginKind::Unknown => refused(
            "Where these were going is not known.",
            " SQS recorded no source queue for them.",
        ),
        OriginKind::Stream => Line::default().strong("These cannot be redriven.").text(
            " They hold no payload, only positions in a stream. Read the records again while the \
             stream has them: for 24 hours, unless it is a Kinesis stream with a longer retention.",
        ),
    }
}
