//! Records one at a time, from segments or from an edited file.

use std::{collections::VecDeque, sync::Arc};

use dlo_model::{Record, ledger::LetterKey};
use dlo_store::{Days, Lines};
use dlo_sweep::{Custody, CustodyError};

pub enum Records {
    Archived { segments: VecDeque<String>, open: Option<(String, Box<Lines>)> },
    Edited(Arc<Vec<Record<'static>>>, usize),
}

impl Records {
    pub fn in_segments(segments: Vec<String>) -> Self {
        Self::Archived { segments: segments.into(), open: None }
    }

    pub async fn archived_on(days: Days, custody: &Custody) -> Result<Self, CustodyError> {
        Ok(Self::in_segments(custody.store.segments(custody.facts.arn.name(), days).await?))
    }

    /// Keeps the custody alive, since an archive can take longer to read than a lease lasts.
    pub async fn next(
        &mut self,
        custody: &mut Custody,
    ) -> Result<Option<(LetterKey, Record<'static>)>, CustodyError> {
        custody.keep_alive().await?;
        let Some(mut record) = self.read(custody).await? else { return Ok(None) };
        let key = LetterKey::of(&record.message_id);
        // A copy that was stored before a crash may name another incident than the one committed.
        if let Some((committed, _)) = custody.tally.standing(key) {
            record.incident_id = committed;
        }
        Ok(Some((key, record)))
    }

    async fn read(&mut self, custody: &Custody) -> Result<Option<Record<'static>>, CustodyError> {
        match self {
            Self::Edited(records, position) => {
                *position += 1;
                Ok(records.get(*position - 1).cloned())
            }
            Self::Archived { segments, open } => loop {
                if let Some(record) = open.as_mut().and_then(|(_, lines)| lines.next()) {
                    return Ok(Some(record?));
                }
                let Some(key) = segments.pop_front() else { return Ok(None) };
                *open = custody.store.segment(key.clone()).await?.map(|lines| (key, lines.into()));
            },
        }
    }

    /// Where the last record was.
    pub fn segment(&self) -> Option<&String> {
        if let Self::Archived { open: Some((key, _)), .. } = self { Some(key) } else { None }
    }
}
