//! What surrounds each document that is replaced in place: its version, and its lease.

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// A document that is replaced whole, by whoever holds its lease.
pub trait LedgerDocument: Serialize + DeserializeOwned + Send + Sync {
    const NAME: &'static str;
    const VERSION: u32;
}

#[derive(Serialize, Deserialize)]
pub struct Envelope<B> {
    pub v: u32,
    pub revision: u64,
    /// The id of the run that wrote this revision.
    pub writer: String,
    /// Set while that run means to write again. It is by the writer's clock, so readers go by
    /// `lease` where there is one.
    pub leased_until: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lease: Option<LeaseTerms>,
    /// How many sweeps in a row took the lease and never gave it back.
    pub abandoned: u32,
    pub body: B,
}

/// A lease in lengths of time, which need no two clocks to agree.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LeaseTerms {
    pub holder: Holder,
    /// How long after this write the lease ends, unless it is renewed.
    pub seconds: u64,
    /// How long the holder had had it by this write.
    pub held_for_seconds: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    Sweep,
    /// A function that is doing anything else.
    Function,
    /// Someone's `dlo`, by the name that IAM gives them.
    Person(String),
}

impl<B> Envelope<B> {
    pub fn map<C>(self, convert: impl FnOnce(B) -> C) -> Envelope<C> {
        let Self { v, revision, writer, leased_until, lease, abandoned, body } = self;
        Envelope { v, revision, writer, leased_until, lease, abandoned, body: convert(body) }
    }
}

impl std::fmt::Display for Holder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Sweep => f.write_str("a sweep"),
            Self::Function => f.write_str("another run"),
            Self::Person(name) => write!(f, "the dlo of {name}"),
        }
    }
}
