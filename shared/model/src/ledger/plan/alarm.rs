//! Whether an alarm's change of state is worth a message.

use jiff::Timestamp;

use crate::{
    alarm::{Alarm, State},
    ledger::Counts,
};

/// `counts` are those of the dead-letter queue whose depth it watches, if it does.
pub fn is_news(alarm: &Alarm, counts: Option<&Counts>, now: Timestamp) -> bool {
    // Every alarm starts with no data, so this is how a new one says that nothing is wrong.
    let is_first_ok = alarm.state == State::Ok && alarm.previous == Some(State::InsufficientData);
    !is_first_ok && !counts.is_some_and(|counts| is_held_back(alarm, counts, now))
}

/// The stack's own alarm fires for any letter, and would tell what the queue's rules hold back.
/// Any other alarm is someone's deliberate choice.
fn is_held_back(alarm: &Alarm, counts: &Counts, now: Timestamp) -> bool {
    alarm.name == format!("{}-not-empty", counts.queue_arn.name())
        && counts.profile.rules.may_hold_back()
        && counts.incidents.values().all(|it| it.open() == 0 || !counts.is_actionable(it, now))
}
