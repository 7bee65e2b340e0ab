//! The form in which a letter is edited.

use dlo_frontend::failure::usage;
use dlo_model::{Attribute, AttributeValue, Record};
use dlo_redrive::edited;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct EditForm {
    pub body: String,
    /// The values of the letter's text attributes, in their order.
    #[serde(default)]
    pub attribute: Vec<String>,
}

impl EditForm {
    pub fn of(record: &Record<'_>) -> Self {
        let texts = record.message_attributes.iter().filter_map(text_of);
        Self { body: record.body.to_string(), attribute: texts.map(str::to_owned).collect() }
    }

    /// Each text attribute's name, with its value in this form.
    pub fn attributes<'a>(&'a self, original: &'a Record<'_>) -> Vec<(&'a str, &'a str)> {
        let texts = original.message_attributes.iter().filter(|it| text_of(it).is_some());
        texts.map(|it| it.name.as_str()).zip(self.attribute.iter().map(String::as_str)).collect()
    }

    /// The edited letter, checked as a file for `dlo redrive --file` is.
    pub fn apply_to(&self, original: &Record<'static>) -> anyhow::Result<Record<'static>> {
        let mut record = original.clone();
        record.body = with_line_ends_of(&original.body, &self.body).into();
        let mut typed = self.attribute.iter();
        for attribute in record.message_attributes.to_mut() {
            if let AttributeValue::Text(text) = &mut attribute.value
                && let Some(typed) = typed.next()
            {
                *text = with_line_ends_of(text, typed);
            }
        }
        match edited::why_unsendable(&record) {
            Some(why) => Err(usage(why)),
            None => Ok(record),
        }
    }
}

fn text_of(attribute: &Attribute) -> Option<&str> {
    if let AttributeValue::Text(text) = &attribute.value { Some(text) } else { None }
}

/// A browser sends every line end as CRLF, whatever it was given, and that is no edit.
fn with_line_ends_of(original: &str, typed: &str) -> String {
    let plain = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
    let typed = plain(typed);
    if typed == plain(original) {
        original.to_owned()
    } else if original.contains("\r\n") {
        typed.replace('\n', "\r\n")
    } else {
        typed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_stay_as_the_sender_wrote_them() {
        for (original, typed, sent) in [
            ("a\nb", "a\r\nc", "a\nc"),
            ("a\r\nb", "a\r\nc", "a\r\nc"),
            ("a\rb\nc\r\n", "a\r\nb\r\nc\r\n", "a\rb\nc\r\n"),
            ("ab", "a\r\nb", "a\nb"),
        ] {
            assert_eq!(with_line_ends_of(original, typed), sent);
        }
    }
}
