//! One task that moves a dead-letter queue's messages back.

use dlo_queue::Move;

pub struct MoveTask {
    pub state: Move,
    pub destination: Option<String>,
    pub per_second: i64,
    pub moved_until_ms: i64,
}

impl MoveTask {
    pub fn end(&mut self, status: &str) {
        (self.state.status, self.state.handle) = (status.to_owned(), None);
    }
}
