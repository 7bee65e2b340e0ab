//! A letter's own values, by path.

use serde_json::Value;

use crate::{
    Letter,
    diagnosis::{self, token},
};

pub struct Values(Vec<(String, String)>);

impl Values {
    pub fn of(letter: &Letter) -> Self {
        let mut values = Self(Vec::new());
        values.add("", &diagnosis::payload(letter).unwrap_or_default());
        values
    }

    /// `no account for ‹customer.name›`
    pub fn replace_in(&self, error: &str) -> String {
        let replace = |word: &str| match self.0.iter().find(|(_, value)| value == word) {
            Some((path, _)) => format!("‹{path}›"),
            None => word.to_owned(),
        };
        error.split(' ').map(replace).collect::<Vec<_>>().join(" ")
    }

    /// A few id-like values, most distinctive first.
    pub fn ids(&self) -> Vec<String> {
        let values = self.0.iter().map(|(_, value)| value);
        values.filter(|value| value.len() > 7 && token::is_id(value)).take(4).cloned().collect()
    }

    fn add(&mut self, path: &str, json: &Value) {
        match json {
            Value::String(text) => self.0.push((path.to_owned(), text.clone())),
            Value::Object(object) => {
                for (key, value) in object {
                    self.add(format!("{path}.{key}").trim_start_matches('.'), value);
                }
            }
            _ => {}
        }
    }
}
