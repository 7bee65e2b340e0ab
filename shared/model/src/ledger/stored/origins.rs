//! Where an incident's letters were going, which decides the commands that its ticket prints.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{
    Letter,
    diagnosis::{self, Clue, Diagnosis, Form, StreamRange},
    origin::{BusEvent, Origin, service_of},
};

const SHARDS_KEPT: usize = 8;

/// In the order of how little a redrive can do for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OriginKind {
    /// Its letters name the function.
    OnFailureDestination,
    /// Its letters do not.
    FunctionDeadLetterQueue,
    Subscription,
    Rule,
    /// A rule whose target is neither a queue nor a function.
    RuleWithOtherTarget,
    RuleWithTransformedInput,
    Schedule,
    Unknown,
    Stream,
}

/// Empty while every letter has come from a source queue.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Origins {
    pub kinds: BTreeSet<OriginKind>,
    /// For each shard, one range that covers all its failed batches.
    pub(crate) shards: Vec<StreamRange>,
    /// Some letter's range is not in `shards`.
    pub(crate) has_more_shards: bool,
}

impl Origins {
    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    pub(crate) fn add(&mut self, letter: &Letter, diagnosis: &Diagnosis) {
        if diagnosis.clues.contains(&Clue::PayloadInStream) {
            self.kinds.insert(OriginKind::Stream);
            self.add_range(diagnosis::stream_range(letter));
            return;
        }
        // Looking inside this letter may be what killed the last sweep.
        let body = if diagnosis.form == Form::Unexamined { "" } else { &letter.body };
        let kind = match Origin::of(letter.source_queue_arn(), &letter.message_attributes, body) {
            Origin::Queue(_) => return,
            Origin::Function { arn: Some(_) } => OriginKind::OnFailureDestination,
            Origin::Function { arn: None } => OriginKind::FunctionDeadLetterQueue,
            Origin::Subscription { .. } => OriginKind::Subscription,
            Origin::Rule { target, .. } => match service_of(&target) {
                Some("sqs" | "lambda") if body.is_empty() || BusEvent::parse(body).is_some() => {
                    OriginKind::Rule
                }
                Some("sqs" | "lambda") => OriginKind::RuleWithTransformedInput,
                _ => OriginKind::RuleWithOtherTarget,
            },
            Origin::Schedule => OriginKind::Schedule,
            Origin::Unknown => OriginKind::Unknown,
        };
        self.kinds.insert(kind);
    }

    fn add_range(&mut self, range: Option<StreamRange>) {
        let Some(range) = range else {
            self.has_more_shards = true;
            return;
        };
        if let Some(kept) = self.shards.iter_mut().find(|kept| kept.shard == range.shard) {
            kept.cover(range);
        } else if self.shards.len() < SHARDS_KEPT {
            self.shards.push(range);
        } else {
            self.has_more_shards = true;
        }
    }
}
