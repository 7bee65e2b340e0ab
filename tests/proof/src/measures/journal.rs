//! What a person's command costs after many earlier ones, against the same on a new ledger.

use dlo_model::{IncidentId, Mode, event::Event, ledger::Waves};
use dlo_store::no_incidents;
use serde_json::json;

use super::measure::Measure;
use crate::stack::{Errand, Setup, Stack, on_virtual_clock};

const EARLIER_ACTIONS: usize = 4_000;
const LETTERS_PLANNED: usize = 10;

pub fn requests_after_a_long_journal() -> Vec<Measure> {
    let mut measures = Vec::new();
    for mode in [Mode::Keep, Mode::Drain] {
        let new = on_virtual_clock(requests_after(0, mode));
        let old = on_virtual_clock(requests_after(EARLIER_ACTIONS, mode));
        for (command, (new, old)) in
            ["mute", "plan 10 letters"].iter().zip(new.into_iter().zip(old))
        {
            let what = format!(
                "more requests to {command} after 4,000 actions ({mode:?}: {old}, and {new} when new)"
            );
            measures.push(Measure::new(what, old.saturating_sub(new), 1, 10));
        }
    }
    measures
}

/// Those of a mute, and of a plan. The earlier actions are the steps of a slow redrive of the same
/// incident, one letter each.
async fn requests_after(actions: usize, mode: Mode) -> [u64; 2] {
    let stack = Stack::new(&Setup::default());
    stack.mode.set(mode);
    if actions > 0 {
        let incident = archive_orders(&stack, actions).await;
        stack.carry_out(redrive_of(incident)).await;
        assert!(stack.take_traces().iter().map(|it| it.journal.len()).sum::<usize>() >= actions);
    }
    let incident = archive_orders(&stack, LETTERS_PLANNED).await;
    stack.take_requests();

    stack.mute(incident).await;
    let for_mute = stack.take_requests();
    let plan = stack.plan(&redrive_of(incident)).await;
    assert_eq!(plan.letters(), LETTERS_PLANNED as u64);
    [for_mute, stack.take_requests()]
}

async fn archive_orders(stack: &Stack, letters: usize) -> IncidentId {
    for number in 0..letters {
        stack.add_letter(json!({"type": "OrderPlaced", "number": number}).to_string());
    }
    assert!(stack.sweep(Event::Everything).await.unwrap().complete);
    let ledger = stack.store().ledger(&stack.dlq, no_incidents).await.unwrap().unwrap();
    ledger.counts.largest_first()[0].0
}

fn redrive_of(incident: IncidentId) -> Errand {
    Errand { rate: Some(1), waves: Waves::None, ..Errand::redrive(incident) }
}
