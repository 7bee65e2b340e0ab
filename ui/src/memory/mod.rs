//! What the server keeps between requests. None of it is written anywhere.

mod connections;
mod ids;
mod mutex;
mod order;
mod peeks;
mod run;
mod runs;
mod searches;
mod workers;

pub use connections::Connections;
pub use ids::random_id;
pub use order::{Edit, Order, Task};
pub use peeks::{PeekState, Peeks};
pub use run::{Ending, Phase, Run, State as RunState};
pub use runs::Runs;
pub use searches::Searches;
pub use workers::Workers;
