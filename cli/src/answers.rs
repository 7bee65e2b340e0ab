//! Asking several places the same thing.

use std::collections::BTreeSet;

use anyhow::bail;
use dlo_model::QueueRef;
use futures::{StreamExt, stream};

use crate::{
    arguments::Global, context::Context, credentials::Caller, exit::usage, failure, output,
    place::Place,
};

const PLACES_AT_ONCE: usize = 8;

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
    let places = Place::all(global);
    if let [only] = &places[..] {
        let answer = work(Context::at(global, only, queue).await?).await?;
        return Ok(Answers { found: vec![(None, answer)], failures: Vec::new() });
    }
    if global.bucket.is_some() {
        return Err(usage("a bucket serves one account and Region; leave out --bucket"));
    }
    let ask = async |place: &Place| {
        let context = Context::at(global, place, queue).await?;
        let account = Caller::of(&context.aws).await.map(|caller| caller.account);
        let identity = account.zip(context.aws.region().map(ToString::to_string));
        anyhow::Ok((identity, work(context).await?))
    };
    let asked = stream::iter(&places).map(|place| Box::pin(ask(place))).buffered(PLACES_AT_ONCE);
    let mut answers = Answers { found: Vec::new(), failures: Vec::new() };
    let mut seen = BTreeSet::new();
    for (place, answer) in places.iter().zip(asked.collect::<Vec<_>>().await) {
        match answer {
            // Two profiles can be two roles in one account, whose letters must count once.
            Ok((Some(identity), _)) if !seen.insert(identity.clone()) => {}
            Ok((_, answer)) => answers.found.push((Some(place.to_string()), answer)),
            Err(error) => answers.failures.push(format!("{place}: {}", failure::describe(&error))),
        }
    }
    answers.failures.iter().for_each(|failure| output::say_error(failure));
    if answers.found.is_empty() {
        bail!("none of the {} places could be read", places.len());
    }
    Ok(answers)
}
