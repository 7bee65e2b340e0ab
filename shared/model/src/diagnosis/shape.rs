//! A JSON payload's keys and types, without its values.
//!
//! An array's elements share the path `items[]`, and the values of a map keyed by ids share `*`.

use std::{hash::Hasher, ops::Range};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{name, token};

pub const MAX_FIELDS: usize = 200;
const MAX_DEPTH: usize = 6;
const ELEMENTS_EXAMINED: usize = 8;
const KEY_MAX_BYTES: usize = 64;
/// More keys than this, all with one type of value, make a map rather than a record.
const RECORD_MAX_KEYS: usize = 64;
const COMPARED_MAX_BYTES: usize = 64;

/// A set of JSON types.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Types(u8);

impl Types {
    pub const NULL: Self = Self(1 << 5);
    pub const OBJECT: Self = Self(1 << 4);
    const NAMES: [&str; 6] = ["string", "number", "boolean", "array", "object", "null"];

    fn of(value: &Value) -> Self {
        Self(match value {
            Value::String(_) => 1,
            Value::Number(_) => 1 << 1,
            Value::Bool(_) => 1 << 2,
            Value::Array(_) => 1 << 3,
            Value::Object(_) => Self::OBJECT.0,
            Value::Null => Self::NULL.0,
        })
    }

    #[must_use]
    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether both hold values, and never of the same type.
    pub fn conflicts_with(self, other: Self) -> bool {
        let [ours, theirs] = [self, other].map(|types| types.0 & !Self::NULL.0);
        ours != 0 && theirs != 0 && ours & theirs == 0
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES
            .into_iter()
            .enumerate()
            .filter(move |(bit, _)| self.0 >> bit & 1 == 1)
            .map(|(_, name)| name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub types: Types,
    /// How much of the path is the path of the object that has this key. Elements have none,
    /// since an empty array lacks nothing.
    pub parent_len: Option<usize>,
    /// Stands for a short value that occurs once, to tell whether every letter has the same.
    pub value_hash: Option<u32>,
    pub is_blank: bool,
    is_in_list: bool,
}

/// Fields, each before those inside it. The payload itself has the empty path.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Shape {
    /// Every path, end to end: one allocation where a map would make forty.
    paths: String,
    fields: Vec<(Range<usize>, Field)>,
}

impl Shape {
    pub fn of(json: &Value) -> Self {
        let mut shape = Self { paths: String::with_capacity(512), fields: Vec::with_capacity(40) };
        shape.note("", None, json, None);
        shape.descend(&mut String::with_capacity(64), json, 0, None);
        shape
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &Field)> {
        self.fields.iter().map(|(path, field)| (&self.paths[path.clone()], field))
    }

    /// The keys and types, less anything inside arrays and maps, which may well be empty.
    pub(super) fn signature(&self) -> String {
        let mut signature = String::with_capacity(self.paths.len() + self.fields.len() * 2);
        for (path, field) in self.fields().filter(|(_, field)| !field.is_in_list) {
            signature.push_str(path);
            signature.extend(['\0', char::from(field.types.0)]);
        }
        signature
    }

    /// Inside an array or a map, `list` is where its fields begin: only there can a path recur.
    fn descend(&mut self, path: &mut String, json: &Value, depth: usize, list: Option<usize>) {
        let here = path.len();
        let inner_list = list.or(Some(self.fields.len()));
        match json {
            _ if depth == MAX_DEPTH => {}
            Value::Array(items) => {
                path.push_str("[]");
                for item in items.iter().take(ELEMENTS_EXAMINED) {
                    self.note(path, None, item, inner_list);
                    self.descend(path, item, depth + 1, inner_list);
                }
            }
            Value::Object(object) => {
                let children = children(object);
                let list_of = |key: Option<&str>| if key.is_some() { list } else { inner_list };
                // Every key before any key's contents, so that the cap falls on the deepest fields.
                for (key, value) in &children {
                    step(path, here, *key);
                    self.note(path, key.map(|_| here), value, list_of(*key));
                }
                for (key, value) in
                    children.iter().filter(|(_, it)| it.is_object() || it.is_array())
                {
                    step(path, here, *key);
                    self.descend(path, value, depth + 1, list_of(*key));
                }
            }
            _ => {}
        }
        path.truncate(here);
    }

    fn note(&mut self, path: &str, parent_len: Option<usize>, value: &Value, list: Option<usize>) {
        let types = Types::of(value);
        let is_blank = value.as_str() == Some("");
        let start = list.unwrap_or(self.fields.len());
        let is_same = |(range, _): &&mut (Range<usize>, Field)| {
            self.paths.as_bytes()[range.clone()] == *path.as_bytes()
        };
        if let Some((_, field)) = self.fields[start..].iter_mut().find(is_same) {
            field.types = field.types.with(types);
            field.is_blank &= is_blank;
        } else if self.fields.len() < MAX_FIELDS {
            let is_in_list = list.is_some();
            let range = self.paths.len()..self.paths.len() + path.len();
            let value_hash = if is_in_list { None } else { hash(value) };
            self.paths.push_str(path);
            self.fields
                .push((range, Field { types, parent_len, value_hash, is_blank, is_in_list }));
        }
    }
}

/// An object's values with their keys, or with `None` where the key is an id.
fn children(object: &Map<String, Value>) -> Vec<(Option<&str>, &Value)> {
    let first_type = object.values().next().map(Types::of);
    let is_uniform = || object.values().all(|value| Some(Types::of(value)) == first_type);
    let all_numbered = object.len() > 1 && object.keys().all(|key| token::has_digit(key));
    let is_map = (all_numbered || object.len() > RECORD_MAX_KEYS) && is_uniform();

    let mut children = Vec::with_capacity(object.len().min(MAX_FIELDS));
    let mut ids = 0;
    let named = object.iter().filter_map(|(key, value)| {
        let is_id = is_map || key.len() > KEY_MAX_BYTES || name::is_id_key(key);
        ids += usize::from(is_id);
        if is_id {
            (ids <= ELEMENTS_EXAMINED).then_some((None, value))
        } else {
            Some((Some(key.as_str()), value))
        }
    });
    children.extend(named.take(MAX_FIELDS));
    children
}

fn step(path: &mut String, parent_len: usize, key: Option<&str>) {
    path.truncate(parent_len);
    if parent_len > 0 {
        path.push('.');
    }
    path.push_str(match key {
        Some("") => "\"\"",
        key => key.unwrap_or("*"),
    });
}

pub(crate) fn hash_of_text(text: &str) -> Option<u32> {
    hash(&text.into())
}

fn hash(value: &Value) -> Option<u32> {
    let mut hasher = fnv::FnvHasher::default();
    match value {
        Value::String(text) if text.len() <= COMPARED_MAX_BYTES => hasher.write(text.as_bytes()),
        Value::Number(number) => hasher.write(
            &number.as_i128().or(number.as_f64().map(|it| it.to_bits().into()))?.to_be_bytes(),
        ),
        Value::Bool(flag) => hasher.write_u8((*flag).into()),
        _ => return None,
    }
    u32::try_from((hasher.finish() ^ hasher.finish() >> 32) & u64::from(u32::MAX)).ok()
}
