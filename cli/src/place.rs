//! The accounts and Regions that a command reads: each profile in each Region.

use std::{collections::BTreeSet, fmt};

use anyhow::bail;
use dlo_model::QueueRef;
use futures::{StreamExt, stream};

use crate::{
    arguments::Global, context::Context, credentials::Caller, exit::usage, failure, output,
};

const PLACES_AT_ONCE: usize = 8;

/// What is left out is found as the AWS CLI finds it.
#[derive(Clone)]
pub struct Place {
    pub profile: Option<String>,
    pub region: Option<String>,
}

impl Place {
    pub fn all(global: &Global) -> Vec<Self> {
        let profiles = each_once(global.profile.iter().map(|it| it.trim().to_owned()));
        let regions = each_once(global.region.iter().map(|it| it.trim().to_ascii_lowercase()));
        let mut places = Vec::new();
        for profile in &profiles {
            let place =
                |region: &Option<String>| Self { profile: profile.clone(), region: region.clone() };
            places.extend(regions.iter().map(place));
        }
        places
    }

    pub fn only(global: &Global) -> anyhow::Result<Self> {
        match &Self::all(global)[..] {
            [only] => Ok(only.clone()),
            _ => Err(usage(
                "this takes one --profile and one --region; only incidents, report, trace and doctor take several",
            )),
        }
    }
}

fn each_once(names: impl Iterator<Item = String>) -> Vec<Option<String>> {
    let mut seen = BTreeSet::new();
    let given: Vec<_> =
        names.filter(|it| !it.is_empty() && seen.insert(it.clone())).map(Some).collect();
    if given.is_empty() { vec![None] } else { given }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.profile.iter().chain(&self.region).map(String::as_str).collect();
        f.write_str(&parts.join("/"))
    }
}

pub struct Answers<T> {
    /// Each with the name of its place, if several were asked for.
    pub found: Vec<(Option<String>, T)>,
    /// A sentence for each place that could not be read. They have been shown already.
    pub failures: Vec<String>,
}

/// Does `work` in each place. One that fails is named, and does not stop the others.
pub async fn in_each<T>(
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
