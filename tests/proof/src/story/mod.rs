//! What happens to the stack: half an hour of storm, and then calm in which it must catch up.

mod plot;
mod released;
mod storm;
mod traffic;

pub use plot::{Story, play};
pub use released::Released;
pub use storm::Removal;
pub use traffic::{PRIVATE, error_type_of, kind_of};
