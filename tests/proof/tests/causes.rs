//! The stack finding causes in its consumer's log, on a clock that lets minutes pass.
#![expect(clippy::unwrap_used, reason = "a test's helper should fail loudly too")]

use std::time::Duration;

use dlo_fake::{Access, FLOOD_CAUSES, Flood};
use dlo_model::{
    MINUTE, Mode,
    event::Event,
    ledger::{CloseReason, IncidentBasis, Ledger, plan::ticket::TicketStatus},
    mask::Masker,
    wording::Renderer,
};
use dlo_proof::{BUCKET, LOG_GROUP, Setup, Stack};
use dlo_store::all_incidents;
use jiff::SignedDuration;
use serde_json::json;
use tokio::time::sleep;

const EXPIRED_KEY: &str = "AuthenticationError: the API key has expired";
const REFUSED: &str = "ConnectionRefusedError: [Errno 111] Connection refused";
const AT_ONCE: SignedDuration = SignedDuration::ZERO;

fn stack() -> Stack {
    Stack::new(&Setup { reads_log: true, max_receive_count: 2, ..Setup::default() })
}

/// Letters of one shape, and what the consumer logged for each.
fn fail(stack: &Stack, letters: usize, error: Option<&str>, lag: SignedDuration) {
    for number in 0..letters {
        let id = stack.add_letter(json!({"type": "OrderPlaced", "number": number}).to_string());
        if let Some(error) = error {
            stack.log_failure(&id, error, lag);
        }
    }
}

async fn sweep_and_tell(stack: &Stack) {
    stack.sweep(Event::Everything).await.unwrap();
    stack.deliver_nudges().await;
}

/// With no schedule, so that only the stack's own nudges do anything.
async fn let_minutes_pass(stack: &Stack, minutes: u32) {
    for _ in 0..minutes * 2 {
        sleep(Duration::from_secs(30)).await;
        assert!(stack.look_again_if_nudged().await <= 1, "nudges multiply");
        stack.deliver_nudges().await;
    }
}

async fn ledger(stack: &Stack) -> Ledger {
    stack.store().ledger(&stack.dlq, all_incidents).await.unwrap().unwrap()
}

/// Each incident that has open letters, as `letters title`, largest first.
async fn incidents(stack: &Stack) -> Vec<String> {
    let ledger = ledger(stack).await;
    let titles = Renderer { masker: &Masker::default(), bucket: BUCKET, now: stack.cloud.now() }
        .titles(&ledger);
    let open = ledger.counts.largest_first().into_iter().filter(|(_, it)| it.open() > 0);
    open.map(|(id, incident)| format!("{} {}", incident.open(), titles[&id])).collect()
}

fn tickets(stack: &Stack) -> Vec<String> {
    stack.published.lock().unwrap().issues.iter().map(|issue| issue.body.text()).collect()
}

fn messages(stack: &Stack) -> Vec<String> {
    stack.published.lock().unwrap().messages.clone()
}

#[tokio::test(start_paused = true)]
async fn a_log_that_arrives_late_is_waited_for() {
    let stack = stack();
    fail(&stack, 12, Some(EXPIRED_KEY), MINUTE * 3);
    let report = stack.sweep(Event::Everything).await.unwrap();
    assert_eq!((report.new, report.awaiting_cause), (12, 12));
    let_minutes_pass(&stack, 2).await;
    assert_eq!((tickets(&stack).len(), messages(&stack).len()), (0, 0));

    let_minutes_pass(&stack, 8).await;
    assert_eq!(
        incidents(&stack).await,
        [format!("12 orders: OrderPlaced fails with {EXPIRED_KEY}")]
    );
    assert_eq!((tickets(&stack).len(), messages(&stack).len()), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn after_five_minutes_the_cause_is_not_known_and_the_ticket_gives_the_line_to_add() {
    let stack = stack();
    fail(&stack, 3, None, AT_ONCE);
    sweep_and_tell(&stack).await;
    // A sweep by the schedule must not begin a second chain of nudges.
    stack.sweep(Event::Schedule).await;
    let_minutes_pass(&stack, 4).await;
    assert_eq!(tickets(&stack).len(), 0);

    let_minutes_pass(&stack, 3).await;
    let [ticket] = &tickets(&stack)[..] else { unreachable!("{:?}", tickets(&stack)) };
    assert!(ticket.contains("no error at all") && ticket.contains("logger.exception("), "{ticket}");
    assert_eq!(ledger(&stack).await.counts.lookups.awaited, 0);
}

#[tokio::test(start_paused = true)]
async fn a_denied_log_is_told_at_once_and_searched_when_it_is_granted() {
    let stack = stack();
    stack.mode.set(Mode::Drain);
    stack.cloud.world().logs.group(LOG_GROUP).access = Access::Denied;
    fail(&stack, 5, Some(EXPIRED_KEY), AT_ONCE);
    sweep_and_tell(&stack).await;
    assert!(tickets(&stack).concat().contains("logs:FilterLogEvents"));
    assert_eq!(stack.with_dlq(|queue| queue.letters().count()), 0);

    stack.cloud.world().logs.group(LOG_GROUP).access = Access::Allowed;
    sleep(Duration::from_hours(1)).await;
    stack.sweep(Event::Schedule).await;
    stack.deliver_nudges().await;
    assert_eq!(
        incidents(&stack).await,
        [format!("5 orders: OrderPlaced fails with {EXPIRED_KEY}")]
    );
    assert!(tickets(&stack)[1].contains("Earlier incident"), "{:?}", tickets(&stack));
    assert!(stack.published.lock().unwrap().issues[0].comments[0].contains("5 letters moved"));
}

#[tokio::test(start_paused = true)]
async fn neither_a_mute_nor_a_closed_ticket_hides_the_next_outage() {
    let stack = stack();
    fail(&stack, 40, Some("LoadTestError: not a real order"), AT_ONCE);
    fail(&stack, 20, Some("KeyError: 'currency'"), AT_ONCE);
    sweep_and_tell(&stack).await;
    stack.mute(ledger(&stack).await.counts.largest_first()[0].0).await;
    let closed = TicketStatus::Closed(CloseReason::Done, Some(stack.cloud.now()));
    stack.published.lock().unwrap().issues[1].status = closed;

    sleep(Duration::from_hours(1)).await;
    fail(&stack, 200, Some(EXPIRED_KEY), AT_ONCE);
    fail(&stack, 10, Some(REFUSED), AT_ONCE);
    sweep_and_tell(&stack).await;
    let (tickets, messages) = (tickets(&stack), messages(&stack));
    assert!(
        tickets.len() == 4 && tickets[2].contains(EXPIRED_KEY) && tickets[3].contains("Errno 111")
    );
    assert!(messages.len() == 4 && messages.iter().all(|it| it.contains("New: ")), "{messages:#?}");
    assert_eq!(stack.published.lock().unwrap().issues[1].status, closed);
}

#[tokio::test(start_paused = true)]
async fn incidents_that_turn_out_to_be_one_merge_and_stay_so_through_a_rebuild() {
    let stack = stack();
    for name in ["ines", "tomas", "kwame", "ravi", "olga", "yuki", "zoltan"] {
        fail(
            &stack,
            2,
            Some(&format!("LoginError: invalid user {name} from the gateway")),
            AT_ONCE,
        );
        sweep_and_tell(&stack).await;
        sleep(Duration::from_mins(5)).await;
    }
    let merged =
        ["14 orders: OrderPlaced fails with LoginError: invalid user ‹…› from the gateway"];
    assert_eq!(incidents(&stack).await, merged);
    {
        let published = stack.published.lock().unwrap();
        let (oldest, others) = published.issues.split_first().unwrap();
        assert!(oldest.status == TicketStatus::Open && !others.is_empty());
        for issue in others {
            assert!(matches!(issue.status, TicketStatus::Closed(CloseReason::Declined, _)));
            assert!(issue.comments.concat().contains("#1"), "{:?}", issue.comments);
        }
    }

    let opened = tickets(&stack).len();
    stack.rebuild().await;
    assert_eq!(incidents(&stack).await, merged);
    fail(&stack, 1, Some("LoginError: invalid user tomas from the gateway"), AT_ONCE);
    sweep_and_tell(&stack).await;
    assert_eq!(incidents(&stack).await, [merged[0].replace("14", "15")]);
    assert_eq!(tickets(&stack).len(), opened);
}

fn flood(stack: &Stack, flood: &Flood) {
    let mut world = stack.cloud.world();
    world.logs.faults.latency_ms = 1_000;
    let source_arn = world.queue(&stack.source).unwrap().arn.to_string();
    let (queue, log_group) = (stack.dlq.to_string(), LOG_GROUP.to_owned());
    world.flood(&Flood { queue, source_arn, log_group, ..flood.clone() }).unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_flood_has_all_three_causes_named_after_one_sweep() {
    let stack = stack();
    stack.mode.set(Mode::Drain);
    flood(&stack, &Flood { letters: 100_000, ..Flood::default() });
    let first_call = async {
        while stack.cloud.world().logs.patterns.is_empty() {
            sleep(Duration::from_millis(100)).await;
        }
        stack.with_dlq(|queue| queue.letters().count())
    };
    let ((), in_queue_at_first_call) = tokio::join!(sweep_and_tell(&stack), first_call);
    assert_eq!(in_queue_at_first_call, 0, "every commit and delete comes before the search");

    let calls: u64 = stack.cloud.world().logs.calls.values().sum();
    println!("{calls} calls to Logs and Lambda: {:#?}", incidents(&stack).await);
    assert!(calls <= 300);
    let tickets = tickets(&stack);
    assert_eq!(tickets.len(), 4);
    assert!(
        tickets[0].contains("Not looked up") && tickets[0].contains("of 400"),
        "{}",
        tickets[0]
    );
    assert!(FLOOD_CAUSES.iter().all(|cause| tickets[1..].iter().any(|it| it.contains(cause))));

    let confirmed =
        async || ledger(&stack).await.counts.incidents.values().map(|it| it.seen).sum::<u64>();
    let before = confirmed().await;
    sleep(Duration::from_mins(5)).await;
    stack.sweep(Event::Schedule).await;
    assert_eq!((before, confirmed().await), (400, 800));
}

#[tokio::test(start_paused = true)]
async fn a_field_that_tells_a_floods_causes_apart_files_the_rest_by_inference() {
    let stack = stack();
    flood(&stack, &Flood { letters: 6_000, cause_follows_tenant: true, ..Flood::default() });
    sweep_and_tell(&stack).await;
    let ledger = ledger(&stack).await;
    let causes = ledger.counts.incidents.values().filter(|it| it.letters > 0);
    let causes: Vec<_> = causes.map(|it| (&it.basis, it.letters, it.seen + it.inferred)).collect();
    assert_eq!(causes, [(&IncidentBasis::LoggedError, 2_000, 2_000); 3]);
    let tickets = tickets(&stack).concat();
    for incident in ledger.counts.incidents.values().filter(|it| it.letters > 0) {
        assert!(tickets.contains(&format!("Confirmed in {} of 2,000", incident.seen)), "{tickets}");
    }
}
