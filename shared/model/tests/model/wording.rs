//! Everything that people read, as they read it.

use dlo_model::{
    DAY, HOUR, IncidentId, Letter, MINUTE, Mode, Moment,
    alarm::Alarm,
    examples::{self, NOW, letter, letter_with},
    ledger::plan::{chat::Change, ticket::Update},
    ledger::{
        CloseReason, Handling, IndexEntry, LastSweep, Ledger, List, Listed, News, Reason,
        Shortfall, SourceSettings, Status,
        report::{Period, QueueReport, Tally},
    },
    mask::{Disclosure, Masker},
    wording::Backlog,
};
use insta::assert_snapshot;
use jiff::Timestamp;
use serde_json::json;

use crate::{read, renderer, story::Story};

fn swept(letters: &[Letter]) -> (Ledger, IncidentId) {
    let mut ledger = examples::ledger(&[]);
    let id = examples::sweep(&mut ledger, letters, NOW)[0];
    (ledger, id)
}

fn ticket(ledger: &Ledger, id: IncidentId, disclosure: Disclosure) -> String {
    read(
        &renderer(&Masker { disclosure, ..Masker::default() })
            .incident_view(ledger, id)
            .unwrap()
            .ticket(),
    )
}

fn null_currencies() -> (Ledger, IncidentId) {
    let order = |number: i32| {
        let body = json!({
            "type": "OrderPlaced",
            "order_id": number,
            "currency": null,
            "shop": "eu",
            "customer": {"email": format!("c{number}@example.org")},
        });
        let mut letter = letter(&body.to_string());
        let sent = NOW.plus(MINUTE * -(number * number / 2_000));
        letter.system_attributes.insert("SentTimestamp".into(), sent.as_millisecond().to_string());
        letter
            .system_attributes
            .insert("AWSTraceHeader".into(), "Root=1-5759e988-bd862e3fe1be46a994272793".into());
        (letter, examples::finding("KeyError: 'currency'"))
    };
    let mut ledger = examples::ledger(&[]);
    let id =
        examples::sweep_with_log(&mut ledger, &(0..412).map(order).collect::<Vec<_>>(), NOW)[0];
    ledger.counts.profile.owner = Some("payments".into());
    ledger.counts.profile.runbook = Some("https://wiki.example/orders".into());
    (ledger, id)
}

#[test]
fn a_ticket_in_each_mode() {
    let (ledger, id) = null_currencies();
    assert_snapshot!("ticket_shape", ticket(&ledger, id, Disclosure::Shape));
    assert_snapshot!("ticket_masked", ticket(&ledger, id, Disclosure::Masked));
    assert_snapshot!("ticket_none", ticket(&ledger, id, Disclosure::None));
}

#[test]
fn titles() {
    let letters = [
        letter_with(r#"{"type":"OrderPlaced"}"#, &[("error", "KeyError: 'currency'")]),
        letter_with(
            "{}",
            &[("JavaType", "com.shop.Paid"), ("error", "java.lang.IllegalStateException: closed")],
        ),
        letter(r#"{"type":"order.placed","currency":null}"#),
        letter(r#"{"sku":1,"count":2}"#),
        letter(r#"{"sku":"#),
    ];
    let titles = letters.map(|letter| {
        let (ledger, id) = swept(&[letter]);
        renderer(&Masker::default()).incident_view(&ledger, id).unwrap().title().to_string()
    });
    assert_eq!(
        titles,
        [
            "orders: OrderPlaced fails with KeyError 'currency'",
            "orders: Paid fails with IllegalStateException: closed",
            "orders: order.placed keeps failing, and currency is null",
            "orders: a message with count, sku keeps failing",
            "orders: JSON that is cut short keeps failing",
        ]
    );
}

#[test]
fn a_missing_field_is_known_from_a_sibling_that_has_it() {
    let bodies = [r#"{"type":"Paid","id":1,"sku":2}"#, r#"{"type":"Paid","id":1,"currency":2}"#];
    let (ledger, id) = swept(&bodies.map(|it| vec![letter(it); 6]).concat());
    let text = ticket(&ledger, id, Disclosure::Shape);
    assert!(text.starts_with("# orders: Paid keeps failing, and has no currency"), "{text}");
    assert!(text.contains("`currency` is missing in all 6"), "{text}");
}

#[test]
fn hints_come_with_their_evidence() {
    let in_group = |id: &str| {
        let mut letter = Letter { message_id: id.into(), ..letter("x") };
        letter.system_attributes.insert("MessageGroupId".into(), "g".into());
        letter
    };
    let cases = [
        vec![letter(r#"{"type":"Paid"}"#)],
        vec![letter_with("{}", &[("error", "ThrottlingException: Rate exceeded")]); 2],
        vec![letter(r#"{"Event":"s3:TestEvent"}"#)],
        vec![letter(r#"{"KinesisBatchInfo":{}}"#)],
        vec![letter(r#"["software.amazon.payloadoffloading.PayloadS3Pointer",{}]"#)],
        vec![in_group("a"), in_group("b"), in_group("c")],
    ];
    let hints = cases.iter().enumerate().map(|(index, letters)| {
        let mut ledger = examples::ledger(&[]);
        if index == 5 {
            ledger.counts.queue_arn =
                "arn:aws:sqs:eu-west-1:111122223333:orders-dlq.fifo".parse().unwrap();
        }
        let id = examples::sweep(&mut ledger, letters, NOW)[0];
        let source = SourceSettings {
            visibility_timeout: MINUTE / 2,
            retention: DAY * 14,
            max_receive_count: Some(1),
        };
        ledger.tickets.incidents.entry(id).or_default().research.source =
            (index == 0).then_some(source);
        let text = ticket(&ledger, id, Disclosure::Shape);
        text.split("### ").find(|part| part.starts_with("Worth checking")).unwrap().to_owned()
    });
    assert_snapshot!(hints.collect::<String>());
}

#[test]
fn comments_and_notices() {
    let mut story = Story::begin();
    let redriven_to = "orders".parse().ok();
    story.incident().handlings.push(Handling {
        is_under_way: false,
        by: "oncall/ana@example.org".into(),
        at: NOW,
        letters: 2,
        redriven_to,
        job: None,
        returns: dlo_model::ledger::Returns::default(),
        concluded_at: None,
    });
    let incident = story.incident();
    incident.kept = 2;
    incident.redriven = 2;
    incident.left = 1;
    let shortfall = Some(Shortfall {
        reason: Reason::InFlightCap,
        unreached: 80_000,
        not_archived: 80_000,
        sweeps: 1,
    });
    story.ledger.counts.last_sweep =
        Some(LastSweep { finished_at: NOW, mode: Mode::Keep, depth: 0, shortfall });

    let masker = Masker::default();
    let view = renderer(&masker).incident_view(&story.ledger, story.id).unwrap();
    let news = [
        News::Grew { from: 1 },
        News::Handled { after: Timestamp::UNIX_EPOCH },
        News::Left { letters: 1 },
        News::Expiring,
    ];
    let updates = [
        Update { reopen: true, ..Update::default() },
        Update { is_still_arriving: true, ..Update::default() },
        Update { news: news.to_vec(), close: Some(CloseReason::Done), ..Update::default() },
    ];
    assert_snapshot!("comments", updates.map(|it| read(&view.comment(&it))).join("\n\n---\n"));
    let changes = [Change::New, Change::Ticketed, Change::Back, Change::Surged { from: 1 }]
        .into_iter()
        .chain(news.map(|it| Change::News(vec![it])));
    let notices = changes
        .map(|it| view.notice(&it))
        .chain([renderer(&masker).shortfall_notice(&story.ledger), view.brief()]);
    assert_snapshot!("notices", notices.map(|it| read(&it)).collect::<Vec<_>>().join("\n\n---\n"));
}

#[test]
fn overviews() {
    let masker = Masker::default();
    let story = Story::begin();
    let (owned, id) = null_currencies();
    let renderer = renderer(&masker);
    let listed = Listed { incident: id, title: "orders: Paid keeps failing".into(), letters: 3 };
    let list =
        List { waiting: [("orders-dlq".parse().unwrap(), vec![listed])].into(), ..List::default() };
    let alarm = json!({"AlarmName": "orders-dlq-not-empty", "NewStateValue": "ALARM", "NewStateReason": "1 datapoint was above 0.",
                       "AlarmArn": "arn:aws-us-gov:cloudwatch:us-gov-west-1:111122223333:alarm:a"});
    let sent = IndexEntry::new("m-1", examples::segment(), id, NOW.plus(-HOUR));
    let came_back =
        IndexEntry { status: Status::Returned, closed_at: Some(NOW.plus(-MINUTE)), ..sent.clone() };
    let period = Period::week_before(NOW);
    let tally = Tally::of(&[came_back, sent], &owned.counts, period, NOW);
    let week = QueueReport::new(&owned, tally, period);
    let documents = [
        renderer.summary(&owned, &[(id, Change::New)]),
        renderer.list(&list),
        renderer.alarm(&Alarm::read(&alarm).unwrap(), &Backlog::Known(story.ledger.clone().into())),
        renderer.digest(&[owned, story.ledger], &[week]),
    ];
    assert_snapshot!(documents.map(|it| read(&it)).join("\n\n---\n"));
}
