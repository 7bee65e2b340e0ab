//! Finding the EventBridge target that a letter was for.

use aws_sdk_eventbridge::{Client, types::Target};
use dlo_model::QueueArn;
use dlo_runtime::aws::{AwsError, Fault};

use super::no_route::{NoRoute, resource_beside};

/// The target that a letter names, if its rule has it and sends its failures to `queue`.
pub async fn confirm(
    events: &Client,
    queue: &QueueArn,
    rule: &str,
    target: &str,
) -> Result<Target, NoRoute> {
    let unconfirmed = || NoRoute::unconfirmed(&format!("{target} as a target of {rule}"));
    let resource = resource_beside(queue, "events", rule);
    let path = resource.and_then(|it| it.strip_prefix("rule/")).ok_or_else(unconfirmed)?;
    // The name of a partner's bus has slashes, and that of a rule has none.
    let (bus, name) = path.rsplit_once('/').unwrap_or(("default", path));
    // A rule has five targets at most, so there is one page.
    let reply = events.list_targets_by_rule().event_bus_name(bus).rule(name).send().await;
    let mut found = match reply.map_err(AwsError::of("events:ListTargetsByRule")) {
        Ok(reply) => reply.targets.unwrap_or_default(),
        Err(error) if error.fault() == Fault::Missing => return Err(unconfirmed()),
        Err(error) => return Err(error.into()),
    };
    found.retain(|listed| {
        let dead_letter_queue = listed.dead_letter_config().and_then(|config| config.arn());
        listed.arn() == target && dead_letter_queue == Some(queue.as_str())
    });
    // A rule can have one queue or function twice, and the letter does not say which it missed.
    if let Some(transformed) = found.iter().find(|listed| is_transformed(listed)) {
        return Err(NoRoute::TransformedInput(transformed.arn().to_owned()));
    }
    found.pop().ok_or_else(unconfirmed)
}

fn is_transformed(target: &Target) -> bool {
    target.input().is_some()
        || target.input_transformer().is_some()
        || target.input_path().is_some_and(|path| path != "$")
}
