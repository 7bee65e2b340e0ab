//! Whether `--to` takes letters off their way, or only sends them where they were going.

use dlo_model::{Record, diagnosis};

use crate::Destination;

/// The chosen letters of a plan with `--to`.
#[derive(Default)]
pub struct Diversion {
    /// Those that did not come from that destination, as far as anything says.
    pub diverted: u64,
    /// One that did.
    pub going_home: Option<String>,
}

impl Diversion {
    pub(crate) fn note(&mut self, record: &Record<'_>, to: &Destination) {
        // What a letter claims is good enough here, since it can only make a copy be refused.
        let is_home = match &record.source_queue_arn {
            Some(source) => source == to.arn(),
            None => diagnosis::failed_queue(&record.letter())
                .is_some_and(|named| named.as_str() == to.name()),
        };
        if is_home {
            self.going_home.get_or_insert_with(|| record.message_id.to_string());
        } else {
            self.diverted += 1;
        }
    }
}
