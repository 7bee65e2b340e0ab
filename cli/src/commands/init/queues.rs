//! Showing the dead-letter queues, and asking which to watch.

use dialoguer::Input;
use dlo_frontend::columns;
use dlo_model::human;
use dlo_operations::setup::{Candidate, Candidates, Plan};

use crate::{exit::usage, output};

pub fn show(candidates: &Candidates) {
    for warning in &candidates.warnings {
        output::say(&format!("warning: could not read {warning}"));
    }
    if !candidates.queues.is_empty() {
        let header =
            ["", "DEAD-LETTER QUEUE", "LETTERS", "SOURCES", "CONSUMER'S LOG", "WATCHED BY"];
        let rows = candidates.queues.iter().enumerate().map(row);
        output::say(&columns::lay_out(header, rows, |at| at == 0 || at == 2));
    }
}

fn row((position, queue): (usize, &Candidate)) -> [String; 6] {
    [
        (position + 1).to_string(),
        queue.arn.name().to_string(),
        human::number(queue.letters).to_string(),
        list(&queue.sources),
        list(&queue.log_groups),
        list(&queue.watched_by),
    ]
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "-".to_owned() } else { items.join(", ") }
}

pub fn ask(offered: Vec<Candidate>) -> anyhow::Result<Vec<Candidate>> {
    if offered.is_empty() {
        return Err(usage(
            "this account and Region have no dead-letter queue; check --profile and --region, or name one with --queue",
        ));
    }
    if !output::can_ask() {
        return Err(usage("there is no terminal to ask on; name the queues to watch with --queue"));
    }
    let names: Vec<_> = offered.iter().map(|queue| queue.arn.name().as_str()).collect();
    let question = Input::new()
        .with_prompt("Which should be watched? Numbers or names")
        .default("all".to_owned())
        .validate_with(|answer: &String| positions(answer, &names).map(drop));
    let chosen = positions(&question.interact()?, &names).map_err(usage)?;
    let numbered = offered.into_iter().enumerate();
    Ok(numbered.filter(|(at, _)| chosen.contains(at)).map(|(_, queue)| queue).collect())
}

fn positions(answer: &str, names: &[&str]) -> Result<Vec<usize>, String> {
    let words: Vec<_> =
        answer.split([',', ';', ' ']).map(str::trim).filter(|it| !it.is_empty()).collect();
    let position = |word: &&str| {
        let numbered = word.parse::<usize>().ok().filter(|it| (1..=names.len()).contains(it));
        let named = || names.iter().position(|name| name == word);
        let found = numbered.map(|number| number - 1).or_else(named);
        found.ok_or_else(|| format!("`{word}` is not a number or a name in the list"))
    };
    match words[..] {
        [] => Err("choose at least one".to_owned()),
        [word] if word.eq_ignore_ascii_case("all") => Ok((0..names.len()).collect()),
        _ => words.iter().map(position).collect(),
    }
}

/// Says what could not be filled in.
pub fn warn_of_gaps(plan: &Plan) {
    let unlogged: Vec<_> = plan.queues.iter().filter(|it| it.log_groups.is_empty()).collect();
    if !unlogged.is_empty() {
        output::say(&format!(
            "warning: no consumer's log is known for {}. To have causes looked up, give the group to --log-group, and tag the queue dlo:log-group with its name",
            list(unlogged.iter().map(|queue| queue.arn.name()))
        ));
    }
    for alias in plan.key_aliases() {
        output::say(&format!(
            "warning: add the ARN of the key behind {alias} to OtherKmsKeys, or the stack cannot read with it"
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn queues_are_chosen_as_people_type_lists() {
        let choose = |answer| positions(answer, &["a-dlq", "b-dlq", "c-dlq"]);
        for answer in ["1,3", " 1 3\r", "a-dlq; 3,"] {
            assert_eq!(choose(answer), Ok(vec![0, 2]), "{answer}");
        }
        assert_eq!(choose("ALL"), Ok(vec![0, 1, 2]));
        assert!(["0", "4", "1-2", ","].into_iter().all(|answer| choose(answer).is_err()));
    }
}
