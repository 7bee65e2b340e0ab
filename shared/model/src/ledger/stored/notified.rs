//! What a ticket or a channel was last sent about an incident, and so what would be news to it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{INCIDENT_KEPT_FOR, Incident};
use crate::{IncidentId, Moment};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum News {
    /// It has ten times as many letters.
    Grew { from: u64 },
    /// People redrove or discarded letters after this time.
    Handled { after: Timestamp },
    /// What came of redrives became known after this time.
    Outcome { after: Timestamp },
    /// So many letters have left the queue, and not by our hand.
    Left { letters: u64 },
    /// So many letters are now in other incidents.
    Moved { letters: u64 },
    /// Its error is that older incident's.
    Merged { into: IncidentId },
    /// So many letters have been erased at someone's request.
    Erased { letters: u64 },
    /// Drained letters have closed with age.
    Aged,
    /// SQS is about to delete kept letters.
    Expiring,
    /// Drained letters are about to close with age.
    Aging,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct NotifiedState {
    pub opened_at: Timestamp,
    /// When its size was last news.
    pub letters: u64,
    pub handled_at: Timestamp,
    #[serde(default)]
    pub concluded_at: Timestamp,
    pub left: u64,
    #[serde(default)]
    pub moved: u64,
    #[serde(default)]
    pub aged: u64,
    #[serde(default)]
    pub erased: u64,
    #[serde(default)]
    pub knows_of_merge: bool,
    pub was_warned_of_expiry: bool,
    #[serde(default)]
    pub was_warned_of_aging: bool,
    /// How many messages had [arrived](Incident::arrived) when none was open any more.
    pub cleared_with: Option<u64>,
}

impl NotifiedState {
    /// An announcement gives the incident's size, and leaves what became of its letters as news.
    pub fn at_first(incident: &Incident) -> Self {
        Self {
            opened_at: incident.opened_at,
            letters: incident.letters,
            handled_at: Timestamp::UNIX_EPOCH,
            concluded_at: Timestamp::UNIX_EPOCH,
            left: 0,
            moved: incident.moved,
            aged: 0,
            erased: incident.erased,
            knows_of_merge: false,
            was_warned_of_expiry: false,
            was_warned_of_aging: false,
            cleared_with: None,
        }
    }

    /// False for a later incident with the same id, which opens only after this has left the ledger.
    pub fn is_of(&self, incident: &Incident) -> bool {
        incident.opened_at < self.opened_at.plus(INCIDENT_KEPT_FOR)
    }

    pub fn news(
        &self,
        incident: &Incident,
        retention: SignedDuration,
        now: Timestamp,
    ) -> Vec<News> {
        if let Some(into) = incident.merged_into {
            return Vec::from_iter((!self.knows_of_merge).then_some(News::Merged { into }));
        }
        let grew = incident.letters >= self.letters.max(1).saturating_mul(10);
        let handled = incident.handled_after(self.handled_at).next().is_some();
        let has_outcome = incident.concluded_after(self.concluded_at).next().is_some();
        // Time and lookups take letters a few at a time, so only the first to go and the last are news.
        let is_first_or_last =
            |count, notified| count > notified && (notified == 0 || incident.open() == 0);
        let left = is_first_or_last(incident.left, self.left);
        let aged = incident.last_aged_at.is_some() && is_first_or_last(incident.aged, self.aged);
        let moved = is_first_or_last(incident.moved, self.moved);
        let (expiring, aging) = (incident.is_expiring(retention, now), incident.is_aging(now));
        let all = [
            grew.then_some(News::Grew { from: self.letters }),
            handled.then_some(News::Handled { after: self.handled_at }),
            has_outcome.then_some(News::Outcome { after: self.concluded_at }),
            left.then(|| News::Left { letters: incident.left - self.left }),
            moved.then(|| News::Moved { letters: incident.moved - self.moved }),
            (incident.erased > self.erased)
                .then(|| News::Erased { letters: incident.erased - self.erased }),
            aged.then_some(News::Aged),
            (expiring && !self.was_warned_of_expiry).then_some(News::Expiring),
            (aging && !self.was_warned_of_aging).then_some(News::Aging),
        ];
        all.into_iter().flatten().collect()
    }

    /// Notes that `news` has been passed on.
    pub fn record(&mut self, news: &[News], incident: &Incident) {
        for item in news {
            match item {
                News::Grew { .. } => self.letters = incident.letters,
                News::Handled { after } => {
                    self.handled_at =
                        incident.handled_after(*after).map(|it| it.at).max().unwrap_or(*after);
                }
                News::Outcome { after } => {
                    let latest =
                        incident.concluded_after(*after).filter_map(|it| it.concluded_at).max();
                    self.concluded_at = latest.unwrap_or(*after);
                }
                News::Left { .. } => self.left = incident.left,
                News::Moved { .. } => self.moved = incident.moved,
                News::Merged { .. } => self.knows_of_merge = true,
                News::Erased { .. } => self.erased = incident.erased,
                News::Aged => self.aged = incident.aged,
                News::Expiring => self.was_warned_of_expiry = true,
                News::Aging => self.was_warned_of_aging = true,
            }
        }
        self.was_warned_of_expiry &= incident.kept > 0;
        self.was_warned_of_aging &= incident.drained > 0;
        self.cleared_with = (incident.open() == 0).then_some(incident.arrived());
    }
}
