//! What an edited file changes, in words and in JSON. As everywhere in `dlo`, the words are masked
//! and the JSON is not.

use dlo_model::{human, mask::Masker};
use dlo_redrive::{Change, Changes, EditReview};
use serde_json::{Value, json};

const VALUE_MAX_CHARS: usize = 80;
const PATH_MAX_CHARS: usize = 120;
/// Of two long values, this much is shown before the first difference.
const CONTEXT_CHARS: usize = 20;

pub fn json(review: &EditReview) -> Value {
    let change = |Change { path, before, after }: &Change| {
        let [before, after] = excerpts(before.as_deref(), after.as_deref());
        json!({"path": path, "before": before, "after": after})
    };
    let letter = |(message_id, changes): &(String, Changes)| {
        let broken = changes.broken_json.as_ref();
        json!({
            "message_id": message_id,
            "broken_json": broken.map(|(path, error)| json!({"path": path, "error": error})),
            "changes": changes.listed.iter().map(change).collect::<Vec<_>>(),
            "more_changes": changes.unlisted,
        })
    };
    json!({
        "changed": review.changed,
        "unchanged": review.unchanged,
        "broken_json": review.broken_json,
        "not_compared": review.not_compared,
        "letters": review.listed.iter().map(letter).collect::<Vec<_>>(),
    })
}

pub fn describe(review: &EditReview, masker: &Masker) -> Vec<String> {
    let letters = |count| human::count(count, "letter");
    let (changed, unchanged) = (letters(review.changed), human::number(review.unchanged));
    let mut lines = vec![format!("Edits: {changed} changed, {unchanged} unchanged.")];
    for (message_id, changes) in &review.listed {
        lines.push(format!("  {message_id}"));
        lines.extend(of_letter(changes, masker).iter().map(|line| format!("    {line}")));
    }
    let unlisted = review.changed - review.listed.len() as u64;
    if unlisted > 0 {
        let unlisted = human::number(unlisted);
        lines.push(format!("  and {unlisted} more; add --dry-run --message-id ID to see one."));
    }
    if review.not_compared > 0 {
        lines.push(format!(
            "Warning: the archive has lost the original of {}, so there is nothing to compare with.",
            letters(review.not_compared)
        ));
    }
    if review.broken_json > 0 {
        lines.push(format!(
            "Warning: the JSON of {} was valid, and after the edit is not.",
            letters(review.broken_json)
        ));
    }
    lines
}

fn of_letter(changes: &Changes, masker: &Masker) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some((path, error)) = &changes.broken_json {
        lines.push(format!("{} is no longer JSON: {error}", masker.line(path, PATH_MAX_CHARS)));
    }
    for Change { path, before, after } in &changes.listed {
        // Masked before they are cut, because half a secret matches no pattern.
        let [before, after] = [before, after]
            .map(|value| value.as_ref().map(|json| masker.edited_value(path, json).to_string()));
        let change = match excerpts(before.as_deref(), after.as_deref()) {
            _ if before == after => "changed where it is masked; --json shows it".to_owned(),
            [Some(before), Some(after)] => format!("{before} → {after}"),
            [Some(before), None] => format!("removed {before}"),
            [None, after] => format!("added {}", after.unwrap_or_default()),
        };
        lines.push(format!("{}: {change}", masker.line(path, PATH_MAX_CHARS)));
    }
    if changes.unlisted > 0 {
        lines.push(format!("and {}", human::count(changes.unlisted, "more change")));
    }
    if lines.is_empty() {
        lines.push("only the layout of its JSON changed".to_owned());
    }
    lines
}

/// Long values are cut so that their first difference shows.
fn excerpts(before: Option<&str>, after: Option<&str>) -> [Option<String>; 2] {
    let [old, new] = [before, after].map(Option::unwrap_or_default);
    let alike = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let is_long = human::length(old).max(human::length(new)) > VALUE_MAX_CHARS;
    let skipped = if is_long { alike.saturating_sub(CONTEXT_CHARS) } else { 0 };
    let cut = |value: &str| {
        let start = (skipped > 0).then_some('…');
        let rest: String = start.into_iter().chain(value.chars().skip(skipped)).collect();
        human::clip(&rest, VALUE_MAX_CHARS)
    };
    [before.map(cut), after.map(cut)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_cut_around_their_first_difference() {
        let value = |middle| format!("{}{middle}{}", "é".repeat(500), "z".repeat(500));
        let shown = |middle| Some(format!("…{}{middle}{}…", "é".repeat(20), "z".repeat(57)));
        assert_eq!(excerpts(Some(&value('A')), Some(&value('B'))), [shown('A'), shown('B')]);
    }
}
