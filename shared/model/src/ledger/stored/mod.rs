//! Everything that a ledger stores, as it is stored. `docs/storage.md` describes each object.
//!
//! A reader reads every older version and refuses a newer one by name. A field that may be left
//! out needs no migration. `tests/released` has a bucket from each released version.

mod alerts;
mod allowance;
mod approval;
mod arrivals;
mod basis;
mod chat;
mod common_values;
mod consumer;
mod counts;
mod envelope;
mod evidence;
mod fields;
mod incident;
mod index;
mod job;
mod journal;
mod last_sweep;
mod lookups;
mod notified;
mod origins;
mod pages;
mod profile;
mod reindex;
mod rules;
mod stack;
mod tickets;
mod titles;
pub mod v1;

pub use alerts::{Alert, AlertState, Alerts, Storm, StormId, Storms};
pub use allowance::Allowance;
pub use approval::{Approval, ApprovedLetters, Choice, ChoiceSource, ChosenAs, Pace, Reach, Waves};
pub use arrivals::{Arrivals, Histogram};
pub use basis::IncidentBasis;
pub use chat::{Chat, ChatState, ShortfallNotice};
pub use common_values::CommonValues;
pub use consumer::{Consumer, ConsumerFunction, NoCause};
pub use counts::Counts;
pub use envelope::{Envelope, Holder, LeaseTerms, LedgerDocument};
pub use evidence::{Evidence, EvidenceBundle, Example};
pub use fields::{FieldCounts, Fields, Presence};
pub use incident::{Handling, INCIDENT_KEPT_FOR, Incident, Mute, Returns};
pub use index::{CauseSource, DRAINED_OPEN_FOR, IndexEntry, Place, ReturnOf, SegmentName, Status};
pub use job::{Job, JobEnd, JobEnding, JobId, JobRunner};
pub use journal::{Action, ActionKind, HandledLetter};
pub use last_sweep::{LastSweep, Reason, Shortfall};
pub use lookups::Lookups;
pub use notified::{News, NotifiedState};
pub use origins::{OriginKind, Origins};
pub use pages::{Catalog, OldestOpen, PageNumber, PageSummary, Pages};
pub use profile::{Notifiers, Profile};
pub use reindex::{DrainedByDay, Reindex, ReindexKind};
pub use rules::{Hold, Ignore, Mention, Mentions, MinLetters, Paging, RuleSet, Rules, Severity};
pub use stack::{Budget, Digest, FormatMarker, LastPosts, List, Listed};
pub use tickets::{
    Attempt, Claim, CloseReason, Closed, Failure, Research, Section, SourceSettings, Ticket,
    TicketSnapshot, TicketState, Tickets,
};
pub use titles::{Description, Details, ErrorPattern, LoggedCause, Sampled, Split, Titles};
