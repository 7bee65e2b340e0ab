//! Generated letters, each labelled with its cause by the model that wrote this generator.

use dlo_model::{
    Letter,
    examples::{letter, letter_with, order, uuid},
};
use fastrand::Rng;
use serde_json::{Value, json};

type Cause = fn(&mut Rng) -> Letter;

fn failing(random: &mut Rng, error: &str) -> Letter {
    let request = uuid(random);
    letter_with(
        &order(random).to_string(),
        &[("RequestID", &request), ("ErrorCode", "200"), ("ErrorMessage", error)],
    )
}

fn edited(random: &mut Rng, edit: impl FnOnce(&mut serde_json::Map<String, Value>)) -> Letter {
    let mut json = order(random);
    edit(json.as_object_mut().unwrap());
    letter(&json.to_string())
}

fn name(random: &mut Rng) -> &'static str {
    random.choice(["Ana", "O'Brien", "Li Wei", "Zoë Smith-Jones"]).unwrap()
}

fn time(random: &mut Rng) -> String {
    format!(
        "2026-03-{:02}T{:02}:{:02}:11.{}Z",
        random.u8(1..29),
        random.u8(..24),
        random.u8(..60),
        random.u16(100..999)
    )
}

fn upstream(random: &mut Rng, status: u16) -> Letter {
    let error = format!(
        "POST https://pay.example/charges/{} gave HTTP {status} after {} ms",
        uuid(random),
        random.u16(..)
    );
    failing(random, &error)
}

fn oracle(random: &mut Rng, code: &str) -> Letter {
    let error = format!(
        "java.sql.SQLException: {code}: statement {:x} failed\n\tat a.Dao.save(Dao.java:{})",
        random.u64(..),
        random.u8(..)
    );
    failing(random, &error)
}

fn untyped(random: &mut Rng, required: &[&str]) -> Letter {
    let mut json = json!({"id": uuid(random), "at": time(random), "tenant": name(random)});
    required.iter().for_each(|field| json[field] = random.u32(..).into());
    for optional in ["trace", "retry"] {
        if random.bool() {
            json[optional] = name(random).into();
        }
    }
    letter(&json.to_string())
}

const CAUSES: [Cause; 26] = [
    |r| failing(r, "KeyError: 'currency'"),
    |r| failing(r, "KeyError: 'sku'"),
    |r| upstream(r, 502),
    |r| upstream(r, 429),
    |r| oracle(r, "ORA-00001"),
    |r| oracle(r, "ORA-00060"),
    |r| {
        let error = format!(
            "{} {} Task timed out after {}.0{} seconds",
            time(r),
            uuid(r),
            r.u8(3..30),
            r.u8(..9)
        );
        failing(r, &error)
    },
    |r| {
        let error = format!("connect ECONNREFUSED 10.0.{}.{}:5432", r.u8(..), r.u8(..));
        failing(r, &error)
    },
    |r| {
        let error =
            format!("LookupError: no account for \"{}\" <u{}@example.org>", name(r), r.u32(..));
        failing(r, &error)
    },
    |r| {
        let error = format!(
            "ValueError: order {} wants {} items, and {} are in stock",
            r.u32(..),
            r.u8(2..),
            r.u8(..)
        );
        failing(r, &error)
    },
    |r| {
        let error = format!(
            "Traceback (most recent call last):\n  File \"a.py\", line {}\n    pay()\nTypeError: bad amount '{}'",
            r.u8(..),
            name(r)
        );
        failing(r, &error)
    },
    |r| edited(r, |order| order.retain(|key, _| key != "currency")),
    |r| edited(r, |order| order.retain(|key, _| key != "total")),
    |r| edited(r, |order| order["shipping"] = Value::Null),
    |r| edited(r, |order| order["order_id"] = 7.into()),
    |r| edited(r, |order| order["type"] = "OrderRefunded".into()),
    |r| untyped(r, &["invoice"]),
    |r| untyped(r, &["parcel"]),
    |r| untyped(r, &["voucher", "expires"]),
    |r| letter(&order(r).to_string()[..r.usize(20..400)]),
    |r| letter(&format!("order,{},{}", r.u32(..), name(r))),
    |r| letter(&format!("<Order id=\"{}\"><Total>{}</Total></Order>", uuid(r), r.u32(..))),
    |r| {
        letter(
            &json!({
                "Type": "Notification",
                "MessageId": uuid(r),
                "TopicArn": "arn:aws:sns:r:1:shop",
                "Message": order(r).to_string(),
            })
            .to_string(),
        )
    },
    |r| {
        letter(
            &json!({
                "job_class": "MailJob",
                "job_id": uuid(r),
                "arguments": vec![r.u32(..); r.usize(..4)],
            })
            .to_string(),
        )
    },
    |r| {
        letter(&json!({
            "Records": [{"eventSource": "aws:s3", "eventName": "ObjectCreated:Put", "s3": {"object": {"key": uuid(r)}}}],
        }).to_string())
    },
    |r| {
        letter(
            &json!({"Service": "Amazon S3", "Event": "s3:TestEvent", "Time": time(r)}).to_string(),
        )
    },
];

/// Each letter with the number of its cause. Some causes are three times as common as others.
pub fn generate(seed: u64, letters: usize) -> (Vec<usize>, Vec<Letter>) {
    let mut random = Rng::with_seed(seed);
    let weighted: Vec<_> = (0..CAUSES.len()).flat_map(|cause| vec![cause; 1 + cause % 3]).collect();
    let mut draw = |_| {
        let cause = weighted[random.usize(..weighted.len())];
        (cause, CAUSES[cause](&mut random))
    };
    (0..letters).map(&mut draw).unzip()
}
