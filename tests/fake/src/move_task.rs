//! One task that moves a dead-letter queue's messages back.

use dlo_queue::Move;

pub struct MoveTask {
    pub state: Move,
    pub destination: Option<String>,
    pub per_second: i64,
    pub moved_until_ms: i64,
    /// When each message was moved, in order.
    pub moved_at_ms: Vec<i64>,
}

impl MoveTask {
    /// Its status is the present one, and its count is that of `counted_at_ms`.
    pub fn listed(&self, counted_at_ms: i64) -> Move {
        let moved = self.moved_at_ms.partition_point(|at| *at <= counted_at_ms) as u64;
        Move { moved, ..self.state.clone() }
    }

    pub fn end(&mut self, status: &str) {
        (self.state.status, self.state.handle) = (status.to_owned(), None);
    }
}
