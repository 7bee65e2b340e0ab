//! Reading the fields of a printed object, which need not be whole or be JSON.

use std::sync::LazyLock;

use regex::Regex;

pub struct Field {
    pub name: String,
    /// The name in lower case, and without `_`.
    pub key: String,
    pub value: String,
}

impl Field {
    pub fn is(&self, keys: &[&str]) -> bool {
        keys.contains(&self.key.as_str())
    }
}

/// The keys at every depth, as JSON, Python, Node or XML prints them. The value of a key that holds
/// an object is empty.
pub fn fields(dump: &str) -> Vec<Field> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|(\[[^\[\]{}]*\])|([^,{}\[\]()\n]*)"#;
        let pattern = format!(
            r#"<([[:word:]]+)>([^<]*)|([^\s"'{{(\[,:=<>]+)["']?\s*(?::|=>?)\s*(?:{value})"#
        );
        Regex::new(&pattern).expect("the pattern is tested")
    });
    let is_escaped = dump.trim_start_matches(['[', '{', ' ']).starts_with('\\');
    let dump = if is_escaped { dump.replace("\\\"", "\"") } else { dump.to_owned() };
    // The attributes of an XML declaration are not the reply's.
    let dump =
        dump.strip_prefix("<?").and_then(|xml| xml.split_once("?>")).map_or(&*dump, |it| it.1);
    let field = |found: regex::Captures<'_>| {
        let mut groups = found.iter().skip(1).flatten().map(|group| group.as_str());
        let name = groups.next()?.to_owned();
        let key = name.to_ascii_lowercase().replace('_', "");
        Some(Field { name, key, value: groups.next()?.trim().to_owned() })
    };
    FIELD.captures_iter(dump).filter_map(field).collect()
}
