//! Replacing a letter's values in its error.

use dlo_model::{Attribute, AttributeValue, causes::Values, examples};
use serde_json::{Value, json};

fn replace(body: &Value, error: &str) -> String {
    Values::of(&examples::letter(&body.to_string())).replace_in(error)
}

#[test]
fn a_value_becomes_its_path_however_it_is_printed() {
    for (value, error, expected) in [
        (json!("ana"), "no banana for ana.", "no banana for ‹a.b›."),
        (json!("Ana Lima"), "ANA LIMA at /ana-lima?q=Ana+Lima", "‹a.b› at /‹a.b›?q=‹a.b›"),
        (json!("O'Brien"), r"no 'O\'Brien' or O&#39;Brien", "no '‹a.b›' or ‹a.b›"),
        (
            json!("Zoë"),
            r"no Zo\u00eb or Zo%C3%AB or b'Zo\xc3\xab'",
            "no ‹a.b› or ‹a.b› or b'‹a.b›'",
        ),
        (json!("Straße 9"), "no STRASSE 9", "no ‹a.b›"),
        (json!("nora"), r"no C:\Users\nora", r"no C:\Users\‹a.b›"),
        (json!("李明"), "用户李明的余额不足", "用户‹a.b›的余额不足"),
        (json!(1000), "订单1000的库存不足", "订单‹a.b›的库存不足"),
        (json!(19.9), "cannot refund 19.90", "cannot refund ‹a.b›"),
        (json!("4111111111111111"), "bad card 4111 1111 1111 1111", "bad card ‹a.b›"),
        (json!("Wolfeschlegel"), "cannot read 'Wolfes...'", "cannot read '‹a.b›...'"),
        (json!("Will Page"), "no account for Will Page", "no account for ‹a.b›"),
        (json!("failed"), "no step 'failed'", "no step '‹a.b›'"),
        (json!("fjord"), "KeyError: 'fjord'", "KeyError: '‹a.b›'"),
        (json!("Ana Lima"), "Ms Lima has no account", "Ms ‹a.b› has no account"),
        (json!("7kz"), "no /find/7kz.json", "no /find/‹a.b›.json"),
        (json!("SAVE20"), "invalid code SAVE20", "invalid code ‹a.b›"),
        (json!("ELENA"), "no account for ELENA", "no account for ‹a.b›"),
        (json!([{"sku": "A-100"}]), "A-100 is sold out", "‹a.b[].sku› is sold out"),
        (json!({"ana@example.org": "Porto"}), "ana@example.org in Porto", "‹a.b.*› in ‹a.b.*›"),
        (json!(r#"{"city": "Porto"}"#), "no depot in Porto", "no depot in ‹a.b.city›"),
    ] {
        assert_eq!(replace(&json!({"a": {"b": value}}), error), expected);
    }
}

#[test]
fn types_codes_names_and_ordinary_words_stay() {
    for (value, error) in [
        (json!("currency"), "KeyError: 'currency'"),
        (json!("unit_price"), "KeyError: 'unit_price'"),
        (json!("KeyError"), "KeyError: 'sku'"),
        (json!("psycopg2"), "psycopg2.errors.UniqueViolation: no"),
        (json!(503), "HTTP 503 from upstream"),
        (json!(404), "Client error '404 Not Found'"),
        (json!("Not Found"), "404 Client Error: Not Found for url"),
        (json!(111), "[Errno 111] Connection refused"),
        (json!("ECONNRESET"), "read ECONNRESET"),
        (json!("do_not_honor"), "declined with code do_not_honor"),
        (json!("failed"), "order failed"),
        (json!("order"), "Order was not found"),
        (json!(1), "1 validation error"),
        (json!(30), "no answer from 10.0.0.30 in 30 seconds"),
        (json!(12), "no rows 1, 2"),
        (json!(true), "expected true"),
    ] {
        assert_eq!(replace(&json!({"a": value}), error), error);
    }
}

#[test]
fn a_long_value_goes_to_its_last_word() {
    for length in 30..70 {
        let value = format!(
            "{}_kz",
            "lorem ipsum dolor ".repeat(length / 3) + &"sit ".repeat(length % 3) + "amet"
        );
        assert_eq!(replace(&json!({"a": value}), &format!("bad {value}!")), "bad ‹a›!");
    }
}

#[test]
fn an_error_that_the_letter_carries_is_not_one_of_its_values() {
    let body = json!({"errorMessage": "no depot in Porto", "city": "Porto"});
    assert_eq!(replace(&body, "Oops: no depot in Porto"), "Oops: no depot in ‹city›");
    assert_eq!(replace(&json!({"why": "no such depot"}), "no such depot"), "no such depot");
}

#[test]
fn values_come_from_envelopes_attributes_text_and_the_message_id() {
    let from_sns = |message: &str| json!({"Type": "Notification", "TopicArn": "t", "MessageId": "m", "Message": message});
    assert_eq!(replace(&from_sns(r#"{"city": "Porto"}"#), "not in Porto"), "not in ‹city›");
    assert_eq!(replace(&from_sns("ship to Porto"), "not in Porto"), "not in ‹body›");

    let mut letter = examples::letter("ana;Porto;order");
    letter.message_attributes.push(Attribute {
        name: "tenant".to_owned(),
        data_type: "String".to_owned(),
        value: AttributeValue::Text("acme".to_owned()),
    });
    let error = format!("{}: order of acme is not in Porto", letter.message_id);
    assert_eq!(
        Values::of(&letter).replace_in(&error),
        "‹messageId›: order of ‹attributes.tenant› is not in ‹body›"
    );
}

#[test]
fn dumps_go_whoever_s_they_are() {
    for (error, expected) in [
        (r#"on {"a": "x}y", "b": "z"}: KeyError"#, "on {…}: KeyError"),
        (r#"on "{\"a\": \"x\\\"}y\"}": KeyError"#, r#"on "{…}": KeyError"#),
        (r#"on {'a': "it's }", 'b': b'}'} again"#, "on {…} again"),
        ("on {\"a\": \"cut sh\nKeyError", "on {…}\nKeyError"),
        ("on {\n  a: 'x',\n  b: 'y'\n} again", "on {…} again"),
        ("[input_value='x, y', input_type=str]", "[input_value=…, input_type=str]"),
        ("[input_value={'a': {'b...x'}, input_type=dict]", "[input_value={…}, input_type=dict]"),
        ("bad input_value='x' here", "bad input_value=… here"),
        ("payload=Order(name=O'Brien, city=Porto) failed", "payload=Order(…) failed"),
        ("payload=Order(Ana,12) failed", "payload=Order(…) failed"),
        ("no Order(note=hi :), city=Porto) here", "no Order(…) here"),
        ("no Customer[name=Ana, city=Porto] here", "no Customer[…] here"),
        ("no #<Order id: 1, to: {:a=>\"x\"}> here", "no #<…> here"),
        ("no &{Ana 12} or map[name:Ana] here", "no &{…} or map[…] here"),
        ("no Array ( [name] => Ana ) here", "no Array (…) here"),
        ("no <order><name>Ana</name></order> here", "no <…> here"),
        ("no ['Ana', 'Bo'] or [('Ana', 1)] here", "no […] or […] here"),
        ("Failing row contains (7, Ana, null).", "Failing row contains (…)."),
        ("Key (email)=(a@example.org) exists", "Key (email)=(…) exists"),
        (r#"on {"id": 7, "message": "see you at six"}"#, "on {…}"),
        (r#"on {"error": null, "message": "see you", "to": "Bo"}"#, "on {…}"),
        (r#"on {"type": "chat", "message": "see you at six"}"#, "on {…}"),
        (r#"payload={"message": "see you at six"}"#, "payload={…}"),
    ] {
        assert_eq!(replace(&json!({}), error), expected);
    }
}

#[test]
fn brackets_that_hold_no_data_stay() {
    for error in [
        "GET /orders/{id} gave {}",
        "missing fields ['sku', 'total']",
        r#"got {"message": "Forbidden"}"#,
        r#"got 409 {"message": "No shelf is free"}"#,
        "HTTPSConnectionPool(host='pay.example', port=443): Read timed out. (read timeout=5)",
        "[Errno 2] in <module>: expected <class 'int'>",
        "Unexpected character '{' at line 1",
    ] {
        assert_eq!(replace(&json!({}), error), error);
    }
}

#[test]
fn a_quoted_reply_keeps_its_code_and_message() {
    let expected = r#"got {"code": "no_stock", "message": "None in ‹city›"}"#;
    for reply in [
        r#"{"error": {"code": "no_stock", "message": "None in Porto", "buyer": "Bo"}}"#,
        r#"{\"code\":\"no_stock\",\"message\":\"None in Porto\"}"#,
        "{'Error': {'Code': 'no_stock', 'Message': 'None in Porto'}}",
        "{ code: 'no_stock', message: 'None in Porto' }",
        "<?xml version=\"1.0\"?><Error><Code>no_stock</Code><Message>None in Porto</Message></Error>",
    ] {
        assert_eq!(replace(&json!({"city": "Porto"}), &format!("got {reply}")), expected);
    }
}

#[test]
fn ids_come_with_the_most_distinctive_first() {
    let uuid = "54ea598f-7d16-4f63-b7f8-0b0ee3f942f6";
    let body = json!({
        "account": 90_210_447, "createdAt": 1_772_357_400, "due": "2026-03-01", "name": "Wolfgang",
        "order": "ord_8f3a91c2", "quantity": 12, "ref": uuid, "same": uuid, "total": 1234.5678,
    });
    let ids = Values::of(&examples::letter(&body.to_string())).ids();
    assert_eq!(ids, [uuid, "ord_8f3a91c2", "90210447"]);
}

#[test]
fn the_last_value_of_a_megabyte_is_found_and_a_long_error_is_cut() {
    let names: Vec<_> = (0..80_000).map(|number| format!("name{number:06}")).collect();
    let error = format!("no name079999 in {}", "a b ".repeat(100_000));
    let replaced = replace(&json!({"names": names}), &error);
    assert!(replaced.starts_with("no ‹names[]› in a b"));
    assert!(replaced.len() < 8_100);
}
