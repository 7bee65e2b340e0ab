//! The tags of a queue that have no effect.

use dlo_model::ledger::{
    Profile,
    tags::{Choices, TagFault, TagProblem},
};

use super::{Finding, Services, finding::Code};
use crate::survey::Surveyed;

/// With no `stack` to hold them against, only tags that no stack could read are found.
pub fn bad_tags(queue: &Surveyed, stack: Option<&Services>) -> Vec<Finding> {
    let mut profile = Profile::default();
    let choices = stack.map_or(Choices::default(), |stack| stack.choices.clone());
    let mut problems = choices.read_into(&mut profile, &queue.tags);
    match stack {
        Some(stack) => problems.extend(stack.channels.drop_unusable_rules(&mut profile.rules)),
        None => problems.retain(|problem| !matches!(problem.fault, TagFault::NotGiven(_))),
    }
    let finding = |problem: &TagProblem| {
        let fix = match problem.fault {
            TagFault::NotGiven(_) => "deploy the stack with that, or change the tag",
            TagFault::UnknownName | TagFault::Unreadable(_) => {
                "correct or remove the tag; until then the stack's default applies"
            }
        };
        Finding::new(queue.name(), Code::BadTag, format!("its tag {problem}"), fix)
    };
    problems.iter().map(finding).collect()
}
