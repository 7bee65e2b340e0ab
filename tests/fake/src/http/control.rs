//! Setting faults, filling or restoring a queue or a log, and reading the counts of requests.

use std::collections::BTreeMap;

use dlo_model::{Attribute, Letter, examples};
use jiff::Timestamp;
use serde::{Deserialize, de::Error};
use serde_json::{Value, json};

use crate::{Access, Draft, World};

#[derive(Deserialize)]
struct Fill {
    queue: String,
    letters: u64,
    /// Pads each letter to this size.
    bytes: Option<usize>,
    group: Option<String>,
    /// How many of the four kinds of order there are.
    kinds: Option<usize>,
}

/// Messages that keep the ids and times they once had, which no call to SQS can give them.
#[derive(Deserialize)]
struct Restore {
    queue: String,
    letters: Vec<SavedLetter>,
}

#[derive(Deserialize)]
struct SavedLetter {
    message_id: String,
    body: String,
    message_attributes: Vec<Attribute>,
    system_attributes: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct LogAccess {
    group: String,
    access: Access,
}

/// What one invocation logged.
#[derive(Deserialize)]
struct Logged {
    group: String,
    stream: String,
    at: Timestamp,
    lines: Vec<String>,
}

pub fn act(world: &mut World, command: &str, body: &[u8]) -> Result<Value, serde_json::Error> {
    match command {
        "faults" => world.faults = serde_json::from_slice(body)?,
        "fill" => fill(world, &serde_json::from_slice(body)?),
        "restore" => restore(world, serde_json::from_slice(body)?)?,
        "flood" => world.flood(&serde_json::from_slice(body)?).map_err(Error::custom)?,
        "consumer" => world.logs.consumers.push(serde_json::from_slice(body)?),
        "log" => {
            for Logged { group, stream, at, lines } in serde_json::from_slice::<Vec<_>>(body)? {
                world.logs.group(&group).put_shared(&stream, at, &lines.into());
            }
        }
        "log_access" => {
            let LogAccess { group, access } = serde_json::from_slice(body)?;
            world.logs.group(&group).access = access;
        }
        "log_calls" => return Ok(json!(std::mem::take(&mut world.logs.calls))),
        "log_patterns" => return Ok(json!(world.logs.patterns)),
        _ => {}
    }
    Ok(json!(std::mem::take(&mut world.requests)))
}

fn restore(
    world: &mut World,
    Restore { queue, letters }: Restore,
) -> Result<(), serde_json::Error> {
    let queue = world.queue(&queue).map_err(serde_json::Error::custom)?;
    for SavedLetter { message_id, body, message_attributes, system_attributes } in letters {
        queue.restore(Letter { message_id, body, message_attributes, system_attributes });
    }
    Ok(())
}

fn fill(world: &mut World, Fill { queue, letters, bytes, group, kinds }: &Fill) {
    const KINDS: [&str; 4] = ["OrderPlaced", "OrderPaid", "OrderShipped", "OrderRefunded"];
    let kinds = kinds.unwrap_or(KINDS.len()).clamp(1, KINDS.len());
    for _ in 0..*letters {
        let mut order = examples::order(&mut world.random);
        order["type"] = KINDS[world.random.usize(..kinds)].into();
        if let Some(bytes) = bytes {
            let room = bytes.saturating_sub(order.to_string().len() + r#","scan":"""#.len());
            order["scan"] =
                (0..room).map(|_| world.random.alphanumeric()).collect::<String>().into();
        }
        let deduplication_id = group.as_ref().map(|_| examples::uuid(&mut world.random));
        // A refusal shows as a queue that is short of letters.
        let _ = world.enqueue(
            queue,
            Draft {
                body: order.to_string(),
                group: group.clone(),
                deduplication_id,
                ..Draft::default()
            },
        );
    }
}
