//! Running a command's work in each profile and Region.

use std::sync::Arc;

use anyhow::bail;
use dlo_frontend::{Connection, Place, failure};
use dlo_model::QueueRef;

use crate::{arguments::Global, context::Context, output};

pub struct Answers<T> {
    /// Each with the name of its place, if several were asked for.
    pub found: Vec<(Option<String>, T)>,
    /// A sentence for each place that could not be read. They have been shown already.
    pub failures: Vec<String>,
}

/// Does `work` in each place. One that fails is named, and does not stop the others.
pub async fn from_each_place<T>(
    global: &Global,
    queue: Option<&QueueRef>,
    work: impl AsyncFn(Context) -> anyhow::Result<T>,
) -> anyhow::Result<Answers<T>> {
    let (places, archive) = (global.places(), global.archive()?);
    let connect =
        async |place: Place| Ok(Arc::new(Connection::open(&place, archive.clone(), queue).await?));
    let work = async |connection| work(Context::of(connection, global)).await;
    if let [only] = &places[..] {
        let answer = work(connect(only.clone()).await?).await?;
        return Ok(Answers { found: vec![(None, answer)], failures: Vec::new() });
    }
    let answers = dlo_frontend::Answers::gather(&places, connect, work).await;
    let failures = answers.failures.iter();
    let failures: Vec<_> =
        failures.map(|(place, error)| format!("{place}: {}", failure::describe(error))).collect();
    failures.iter().for_each(|failure| output::say_error(failure));
    if answers.found.is_empty() {
        bail!("none of the {} places could be read", places.len());
    }
    let found = answers.found.into_iter().map(|(place, answer)| (Some(place.to_string()), answer));
    Ok(Answers { found: found.collect(), failures })
}
