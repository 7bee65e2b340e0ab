//! Letters whose payload an extended client left in S3, and whether it is still there.

use std::collections::BTreeMap;

use dlo_model::{Record, diagnosis};
use dlo_store::{Payloads, Presence};
use serde::Serialize;

/// The first letters are the oldest, and so the likeliest to have lost their payload.
const CHECKED_MAX_OBJECTS: usize = 100;
const OVER_THE_LIMIT: &str = "a plan looks for 100 objects at most";
const LISTED_MAX_LETTERS: usize = 10;

/// Its numbers count letters.
#[derive(Default, Serialize)]
pub struct Pointers {
    pub letters: u64,
    pub gone: u64,
    /// The first few of those.
    pub gone_message_ids: Vec<String>,
    /// By the reason.
    pub not_checked: BTreeMap<&'static str, u64>,
    /// The message ids for each bucket and key.
    #[serde(skip)]
    to_check: BTreeMap<(String, String), Vec<String>>,
}

impl Pointers {
    pub(crate) fn note(&mut self, record: &Record<'_>) {
        // Nearly every letter is spared the parsing.
        if !record.body.contains("S3Pointer") {
            return;
        }
        let Some(object) = diagnosis::s3_pointer(&record.letter()) else { return };
        self.letters += 1;
        if self.to_check.len() < CHECKED_MAX_OBJECTS || self.to_check.contains_key(&object) {
            self.to_check.entry(object).or_default().push(record.message_id.to_string());
        } else {
            *self.not_checked.entry(OVER_THE_LIMIT).or_default() += 1;
        }
    }

    pub(crate) async fn check(&mut self, payloads: Option<&Payloads>) {
        let (objects, letters): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.to_check).into_iter().unzip();
        let answers = match payloads {
            Some(payloads) => payloads.look_for(&objects).await,
            None => vec![Presence::Unknown("S3 was not asked"); objects.len()],
        };
        for (message_ids, answer) in letters.into_iter().zip(answers) {
            let count = message_ids.len() as u64;
            match answer {
                Presence::There => {}
                Presence::Gone => {
                    self.gone += count;
                    self.gone_message_ids.extend(message_ids);
                }
                Presence::Unknown(why) => *self.not_checked.entry(why).or_default() += count,
            }
        }
        self.gone_message_ids.truncate(LISTED_MAX_LETTERS);
    }
}
