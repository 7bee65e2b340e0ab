//! A condition on a letter's JSON: an RFC 9535 filter expression in which `$` is the payload.
//!
//! A letter in an envelope is read as one object, with the fields of its payload and those of its
//! body. So `$.TopicArn == "…" && !$.coupon` asks each question of the layer that can answer it.

use std::str::FromStr;

use dlo_model::{Letter, diagnosis};
use serde_json::{Value, json};
use serde_json_path::JsonPath;

const MAX_CHARS: usize = 10_000;
/// The parser backtracks, so each level of nested filters multiplies its time.
const MAX_NESTING: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum InvalidCondition {
    #[error(
        "expected a JSON path such as `$.currency`, or a condition such as \
         `$.total > 100 && $.currency == \"EUR\"`"
    )]
    Syntax,
    #[error("it is longer than {MAX_CHARS} characters; split it into several conditions")]
    TooLong,
    #[error("its brackets and parentheses are more than {MAX_NESTING} deep; use fewer levels")]
    TooDeep,
}

#[derive(Debug, Clone)]
pub struct Condition {
    /// As it parses again.
    pub(crate) text: String,
    /// A query on an array that holds the letter's JSON, since a JSON path can filter only children.
    query: JsonPath,
    polarity: Polarity,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Polarity {
    /// It asks for something to be there, so one layer that has it is enough.
    Positive,
    /// It can be met by something being absent or different, so every layer must agree.
    Negative,
}

impl FromStr for Condition {
    type Err = InvalidCondition;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if text.chars().count() > MAX_CHARS {
            return Err(InvalidCondition::TooLong);
        }
        // Every JSON letter has a root, so this would choose them all.
        if matches!(text, "$" | "@") {
            return Err(InvalidCondition::Syntax);
        }
        Self::parse(text).or_else(|_| Self::parse(&with_root(text)))
    }
}

impl Condition {
    /// A letter with no JSON in it meets no condition, not even a negative one.
    pub fn holds_for(&self, letter: &Letter) -> bool {
        let payload = diagnosis::payload(letter);
        let envelope =
            diagnosis::parse_body(&letter.body).filter(|body| Some(body) != payload.as_ref());
        match (payload, envelope) {
            (None, None) => false,
            (Some(payload), None) => self.is_met(&wrap(payload)),
            // Nobody can say what a payload lacks without reading it.
            (None, Some(envelope)) => {
                self.polarity == Polarity::Positive && self.is_met(&wrap(envelope))
            }
            (Some(payload), Some(envelope)) => {
                let (by_payload, by_envelope) = self.verdicts(payload, envelope);
                match self.polarity {
                    Polarity::Positive => by_payload || by_envelope,
                    Polarity::Negative => by_payload && by_envelope,
                }
            }
        }
    }

    fn parse(expression: &str) -> Result<Self, InvalidCondition> {
        let text = expression.to_owned();
        let (expression, polarity) = rewrite(expression)?;
        // Without the parentheses, the comma of `$.total > 1,0` would start a second selector.
        let query = JsonPath::parse(&format!("$[?({expression})]"))
            .map_err(|_| InvalidCondition::Syntax)?;
        let mut condition = Self { text, query, polarity };
        // A condition can be negative with no `!` in it, as `count($.items[*]) == 0` is.
        if condition.is_met(&json!([{}])) {
            condition.polarity = Polarity::Negative;
        }
        Ok(condition)
    }

    /// Whether it is met with the payload's value for each name that both layers have, and with the
    /// envelope's. Layers that are not both objects are judged apart.
    fn verdicts(&self, payload: Value, envelope: Value) -> (bool, bool) {
        match (payload, envelope) {
            (Value::Object(payload), Value::Object(mut fields)) => {
                let shadowed: Vec<_> =
                    payload.keys().filter_map(|name| fields.remove_entry(name)).collect();
                fields.extend(payload);
                let mut merged = wrap(fields.into());
                let by_payload = self.is_met(&merged);
                for (name, value) in shadowed {
                    merged[0][name] = value;
                }
                (by_payload, self.is_met(&merged))
            }
            (payload, envelope) => (self.is_met(&wrap(payload)), self.is_met(&wrap(envelope))),
        }
    }

    fn is_met(&self, wrapped: &Value) -> bool {
        !self.query.query(wrapped).is_empty()
    }
}

fn wrap(json: Value) -> Value {
    Value::Array(vec![json])
}

/// People leave out the start of the first path: `total > 100`, `.total` or `['total']`.
fn with_root(text: &str) -> String {
    let steps = text.trim_start_matches(['$', '@']).trim_start_matches('.');
    if steps.starts_with('[') { format!("${steps}") } else { format!("$.{steps}") }
}

/// Points each `$` outside a string at the wrapping array's one element, and checks the nesting.
fn rewrite(expression: &str) -> Result<(String, Polarity), InvalidCondition> {
    let mut rewritten = String::new();
    let mut polarity = Polarity::Positive;
    let mut brackets = Vec::new();
    let mut quote = None;
    let mut has_path = false;
    let mut chars = expression.chars();
    while let Some(c) = chars.next() {
        rewritten.push(c);
        match (quote, c) {
            (Some(_), '\\') => rewritten.extend(chars.next()),
            (Some(opening), _) if c == opening => quote = None,
            (None, '"' | '\'') => quote = Some(c),
            (None, '$') => {
                rewritten.push_str("[0]");
                has_path = true;
            }
            (None, '@') => has_path = true,
            // Inside a nested filter it only chooses among elements that are there.
            (None, '!') if !brackets.contains(&'[') => polarity = Polarity::Negative,
            (None, '(' | '[') if brackets.len() == MAX_NESTING => {
                return Err(InvalidCondition::TooDeep);
            }
            (None, '(' | '[') => brackets.push(c),
            (None, ')' | ']') => {
                brackets.pop().ok_or(InvalidCondition::Syntax)?;
            }
            _ => {}
        }
    }
    if has_path { Ok((rewritten, polarity)) } else { Err(InvalidCondition::Syntax) }
}

#[cfg(test)]
mod tests {
    use dlo_model::examples;

    use super::*;

    fn holds(condition: &str, body: &str) -> bool {
        let parsed: Condition = condition.parse().unwrap_or_else(|_| panic!("{condition}"));
        parsed.holds_for(&examples::letter(body))
    }

    fn order() -> String {
        let items = json!([{"sku": "a", "price": 90}, {"sku": "b", "price": 10}]);
        json!({"total": 100, "cap": 50, "currency": "EUR", "note": "$5 ('!\"", "items": items})
            .to_string()
    }

    fn from_sns(message: &str) -> String {
        json!({"Type": "Notification", "TopicArn": "orders", "MessageId": "m", "Message": message})
            .to_string()
    }

    #[test]
    fn a_condition_means_the_same_with_and_without_an_envelope() {
        for (condition, expected) in [
            (r#"$.total > 400 || $.currency != "EUR""#, false),
            (r#"$.total > 400 || $.currency == "EUR""#, true),
            (r#"$.total > 50 && $.currency != "USD""#, true),
            ("!$.coupon", true),
            ("!$.total", false),
            ("!($.total > 400 || $.cap > 400) && ($.items)", true),
            ("$.total > $.cap", true),
            ("$.total == $.cap", false),
            ("400 < $.total", false),
            ("length($.items) == 2 && match($.currency, 'E.R')", true),
            ("count($.items[*]) == 0", false),
            ("$.items[?@.price > $.cap && @.sku == 'a']", true),
            ("$.items[?@.price > $.cap && @.sku != 'a']", false),
            (r#"$.note == "$5 ('!\"" && $.total"#, true),
            (r#"$.note == '$5 (\'!"' && $.total"#, true),
            ("$..price", true),
            ("!$..price", false),
        ] {
            assert_eq!(holds(condition, &order()), expected, "{condition}");
            assert_eq!(holds(condition, &from_sns(&order())), expected, "wrapped: {condition}");
        }
    }

    #[test]
    fn the_first_path_may_be_written_loosely() {
        for start in ["total", ".total", "$total", "@.total", "['total']", "$.['total']", " total"]
        {
            assert!(holds(&format!("{start} == 100 && @.cap"), &order()), "{start}");
            assert!(!holds(&format!("{start} == 7"), &order()), "{start}");
        }
        assert!(holds("length > 1", r#"{"length": 2}"#));
        assert!(holds("[0].n == 1", r#"[{"n": 1}]"#));
    }

    #[test]
    fn the_envelope_can_be_asked_about_too() {
        let letter = from_sns(&order());
        assert!(holds("$.TopicArn == 'orders' && $.total == 100 && !$.coupon", &letter));
        assert!(!holds("$.TopicArn != 'orders'", &letter));
        assert!(!holds("!$.TopicArn", &letter));
    }

    #[test]
    fn a_name_in_both_layers_equals_either_value_and_differs_only_from_neither() {
        let letter = from_sns(r#"{"Type": "Order"}"#);
        for (value, is_present) in [("Order", true), ("Notification", true), ("Refund", false)] {
            assert_eq!(holds(&format!("$.Type == '{value}'"), &letter), is_present);
            assert_eq!(holds(&format!("$.Type != '{value}'"), &letter), !is_present);
        }
    }

    #[test]
    fn an_array_in_an_envelope_is_judged_by_its_elements() {
        let letter = from_sns(r#"[{"n": 1}]"#);
        assert!(holds("$[0].n == 1", &letter) && holds("$[0].n != 2", &letter));
        assert!(!holds("$[0].n != 1", &letter));
    }

    #[test]
    fn a_payload_that_cannot_be_read_is_not_said_to_lack_anything() {
        for condition in ["!$.coupon", "$.currency != 'EUR'", "count($.items[*]) == 0"] {
            for body in ["words", r#"{"coupon": "#, &from_sns("words")] {
                assert!(!holds(condition, body), "{condition} on {body}");
            }
        }
        assert!(holds("$.TopicArn == 'orders'", &from_sns("words")));
    }

    #[test]
    fn what_is_not_one_condition_on_a_path_is_refused() {
        for text in ["", " ", "$", "$.", "1 == 1", "$.total > 1,0", "$.a),0,?($.b", "$.a = 1"] {
            assert_eq!(text.parse::<Condition>().err(), Some(InvalidCondition::Syntax), "{text}");
        }
    }

    #[test]
    fn length_and_nesting_are_limited() {
        let nested = |levels| format!("${}{}", "[?@".repeat(levels), "]".repeat(levels));
        assert!(nested(MAX_NESTING).parse::<Condition>().is_ok());
        assert_eq!(nested(25).parse::<Condition>().err(), Some(InvalidCondition::TooDeep));
        let long = format!("$.{}", "a".repeat(MAX_CHARS));
        assert_eq!(long.parse::<Condition>().err(), Some(InvalidCondition::TooLong));
    }
}
