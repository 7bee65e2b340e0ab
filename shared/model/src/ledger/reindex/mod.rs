//! Writing the index from the segments, for a migration or a rebuild.
//!
//! First each archived letter gets the entry that the [`EarlierState`] gives it. Then a
//! [`Survey`] of all entries settles what no single one can tell, and a [`Recount`] sets the
//! incidents' counts. Each step can be repeated, so the work can stop anywhere.

mod earlier;
mod recount;
mod survey;

pub use earlier::EarlierState;
pub use recount::Recount;
pub use survey::Survey;
