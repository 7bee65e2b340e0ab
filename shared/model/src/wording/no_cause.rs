//! Why no cause is known, and what would make it known.

use super::IncidentView;
use crate::{
    Safe,
    document::{Block, Line},
    ledger::NoCause,
    wording::safe::safe,
};

impl IncidentView<'_> {
    pub(super) fn why_no_cause(&self) -> Line {
        let log = self.log_link("The consumer's log");
        let group = Line::default().code(self.renderer.name(self.log_group().unwrap_or_default()));
        let why = match self.description.no_cause.as_ref().unwrap_or(&NoCause::NoLogGroup) {
            NoCause::NoErrors => log.text(" has no error at all for the time when they failed."),
            NoCause::NoMatch { .. } => log.text(" has no error that can be tied to these letters."),
            NoCause::Unfinished => {
                log.text(" was not searched for all of them in time. Later sweeps go on looking.")
            }
            NoCause::Throttled => Line::new("CloudWatch Logs throttled the search of ").then(group).text(
                ". The whole account shares its quota, so see what else is searching. Later sweeps go on looking.",
            ),
            NoCause::Denied => Line::new("The search of ")
                .then(group)
                .text(" was denied. Grant ")
                .code("logs:FilterLogEvents")
                .text(" on it. The stack has that for each ARN in its parameter ")
                .code("LogGroups")
                .text("."),
            NoCause::Missing => Line::new("The log group ")
                .then(group)
                .text(" does not exist. Set the right one in ")
                .then(self.where_to_set_group()),
            NoCause::InfrequentAccess => Line::new("The log group ").then(group).text(
                " is in the Infrequent Access class, which cannot be searched in this way. Have the consumer log to a group of the Standard class, and set that in ",
            ).then(self.where_to_set_group()),
            NoCause::Failed(code) => Line::new("The search of ")
                .then(group)
                .text(" failed with ")
                .code(self.renderer.name(code))
                .text(". Later sweeps go on looking."),
            NoCause::NoLogGroup => self.without_log_group(),
        };
        Line::default().strong("Cause not known.").text(" ").then(why)
    }

    fn without_log_group(&self) -> Line {
        let line =
            Line::new("The letters do not say why they failed, and no log was searched. Set ");
        match self.function() {
            Some(function) => line.code(self.renderer.name(&function.log_group)),
            None => line.text("the consumer's log group"),
        }
        .text(" in ")
        .then(self.where_to_set_group())
    }

    fn where_to_set_group(&self) -> Line {
        // With no bucket this is `dlo peek`, which has no stack.
        if self.renderer.bucket.is_empty() {
            return Line::default().code("--log-group").text(".");
        }
        let parameter = Line::new("the stack's parameter ").code("LogGroups");
        if self.function().is_some() {
            return parameter.text(".");
        }
        parameter
            .text(", and in the queue's tag ")
            .code("dlo:log-group")
            .text(" if the stack watches several queues.")
    }

    pub(super) fn no_cause_details(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        match &self.description.no_cause {
            Some(NoCause::NoErrors) => {}
            Some(NoCause::NoMatch { error_types }) => {
                blocks.extend(self.logged_meanwhile(error_types).map(Block::Paragraph));
            }
            _ => return blocks,
        }
        blocks.extend(self.line_to_add("Have the consumer log the message's id with its error:"));
        blocks
    }

    fn logged_meanwhile(&self, error_types: &[String]) -> Option<Line> {
        let shown = error_types.iter().filter(|_| self.may_quote());
        let types = shown.map(|class| Line::default().code(self.renderer.name(class)));
        let types = types.reduce(|all, next| all.text(", ").then(next))?;
        Some(
            Line::new("It logged these meanwhile, which may be about other messages: ")
                .then(types)
                .text("."),
        )
    }

    pub(super) fn line_to_add(&self, introduction: &'static str) -> [Block; 2] {
        let id = if self.function().is_some() {
            "record[\"messageId\"]"
        } else {
            "message[\"MessageId\"]"
        };
        let line: Safe = safe!("logger.exception(\"failed messageId=%s\", {})", id);
        [Block::Paragraph(Line::new(introduction)), Block::Code(line)]
    }
}
