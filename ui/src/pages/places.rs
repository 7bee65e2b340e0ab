//! What the pages that read every profile and Region share.

use dlo_frontend::{Answers, failure};
use dlo_operations::placed;

use crate::{app::App, problem::Problem};

pub struct Labelled<T> {
    /// Each with the name of its place, if there are several.
    pub found: Vec<(Option<String>, T)>,
    pub failures: Vec<String>,
}

/// A sentence for each place that could not be read. It fails if none could.
pub fn failures<T>(app: &App, answers: &Answers<T>) -> Result<Vec<String>, Problem> {
    let describe =
        |(place, error): &(_, _)| placed(app.label(place).as_deref(), failure::describe(error));
    let failures: Vec<_> = answers.failures.iter().map(describe).collect();
    if answers.found.is_empty() {
        return Err(Problem::failed(failures.join(". ")));
    }
    Ok(failures)
}

pub fn labelled<T>(app: &App, answers: Answers<T>) -> Result<Labelled<T>, Problem> {
    let failures = failures(app, &answers)?;
    let found = answers.found.into_iter().map(|(place, answer)| (app.label(&place), answer));
    Ok(Labelled { found: found.collect(), failures })
}
