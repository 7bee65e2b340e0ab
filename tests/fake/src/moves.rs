//! SQS's own tasks that move a dead-letter queue's messages back.

use dlo_queue::Move;
use dlo_runtime::aws::AwsError;

use crate::{Departure, Draft, World, move_task::MoveTask, refusal, world::name_of};

impl World {
    pub fn start_move(
        &mut self,
        source: &str,
        destination: Option<String>,
        per_second: i64,
    ) -> Result<(), AwsError> {
        self.queue(source)?;
        if self.latest_move(source).is_some_and(|task| task.is_running()) {
            return Err(refusal("InvalidParameterValue"));
        }
        let name = name_of(source).to_owned();
        let state = Move {
            status: "RUNNING".to_owned(),
            handle: Some(name.clone()),
            started_at_ms: self.now_ms,
            ..Move::default()
        };
        self.moves.insert(
            name,
            MoveTask {
                state,
                destination,
                per_second: per_second.clamp(1, 500),
                moved_until_ms: self.now_ms,
                moved_at_ms: Vec::new(),
            },
        );
        Ok(())
    }

    pub fn latest_move(&mut self, source: &str) -> Option<Move> {
        self.advance_moves();
        let counted_at_ms = self.now_ms - self.faults.count_lag_ms;
        self.moves.get(name_of(source)).map(|task| task.listed(counted_at_ms))
    }

    pub fn cancel_move(&mut self, handle: &str) -> Result<(), AwsError> {
        self.advance_moves();
        let task = self.moves.get_mut(handle).filter(|it| it.state.is_running());
        task.map(|task| task.end("CANCELLED")).ok_or_else(|| refusal("ResourceNotFoundException"))
    }

    pub(crate) fn advance_moves(&mut self) {
        for (name, mut task) in std::mem::take(&mut self.moves) {
            while task.state.is_running()
                && task.moved_until_ms + 1_000 / task.per_second <= self.now_ms
            {
                task.moved_until_ms += 1_000 / task.per_second;
                self.move_one(&name, &mut task);
            }
            self.moves.insert(name, task);
        }
    }

    /// The copy has a new id, so nothing ties it to the letter.
    fn move_one(&mut self, source: &str, task: &mut MoveTask) {
        let Ok(queue) = self.queue_as_is(source) else { return task.end("FAILED") };
        let Some(message) =
            queue.visible(1).pop().and_then(|number| queue.remove(number, Departure::Moved))
        else {
            return task.end("COMPLETED");
        };
        let letter = message.letter;
        let to = task
            .destination
            .as_deref()
            .or(letter.source_queue_arn())
            .unwrap_or_default()
            .to_owned();
        let group = letter.system_attribute("MessageGroupId").map(str::to_owned);
        let deduplication_id = queue.arn.name().is_fifo().then_some(letter.message_id);
        match self.enqueue(
            &to,
            Draft {
                body: letter.body,
                attributes: letter.message_attributes,
                group,
                deduplication_id,
                ..Draft::default()
            },
        ) {
            Ok(_) => task.moved_at_ms.push(task.moved_until_ms),
            Err(_) => task.end("FAILED"),
        }
    }
}
