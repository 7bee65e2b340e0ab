//! Where a redrive sends, and how fast.

use std::str::FromStr;

use dlo_model::QueueRef;
use dlo_operations::{Operator, open_queue};
use dlo_redrive::{Destination, Directory};

pub const DEFAULT_RATE: f64 = 50.0;
pub const DEFAULT_MAX_RETURNS: u64 = 5;

#[derive(Clone)]
pub enum To {
    Queue(QueueRef),
    /// The ARN of a function, a topic or a bus.
    Other(String),
}

impl FromStr for To {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if Directory::is_other_than_queue(text) {
            return Ok(Self::Other(text.to_owned()));
        }
        let queue = text.parse().map(Self::Queue);
        queue.map_err(|form| format!("expected {form}, or the ARN of a function, topic or bus"))
    }
}

impl To {
    pub async fn open(&self, operator: &Operator) -> anyhow::Result<Destination> {
        let arn = match self {
            Self::Queue(given) => {
                open_queue(&operator.viewer.queues, given).await?.1.arn.to_string()
            }
            Self::Other(arn) => arn.clone(),
        };
        Ok(operator.directory().open(&arn).await?)
    }
}

/// Letters a second.
pub fn rate(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches("/s").parse().ok();
    number
        .filter(|it| (0.1..=10_000.0).contains(it))
        .ok_or("expected a number from 0.1 to 10000, with a point and no separators")
}
