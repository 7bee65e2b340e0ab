//! Asking several places the same thing.

use std::{collections::BTreeSet, sync::Arc};

use futures::{StreamExt, stream};

use crate::{Connection, Place};

const PLACES_AT_ONCE: usize = 8;

pub struct Answers<T> {
    pub found: Vec<(Place, T)>,
    /// The places that could not be read. One does not stop the others.
    pub failures: Vec<(Place, anyhow::Error)>,
}

impl<T> Answers<T> {
    pub async fn gather<C, W>(
        places: &[Place],
        connect: impl Fn(Place) -> C,
        work: impl Fn(Arc<Connection>) -> W,
    ) -> Self
    where
        C: Future<Output = anyhow::Result<Arc<Connection>>>,
        W: Future<Output = anyhow::Result<T>>,
    {
        let (connect, work) = (&connect, &work);
        let ask = |place: Place| async move {
            let connection = connect(place).await?;
            let identity = if places.len() > 1 { identity(&connection).await } else { None };
            anyhow::Ok((identity, work(connection).await?))
        };
        let asked = stream::iter(places.to_vec())
            .map(|place| Box::pin(ask(place)))
            .buffered(PLACES_AT_ONCE);
        let mut answers = Self { found: Vec::new(), failures: Vec::new() };
        let mut seen = BTreeSet::new();
        for (place, answer) in places.iter().cloned().zip(asked.collect::<Vec<_>>().await) {
            match answer {
                // Two profiles can be two roles in one account, whose letters must count once.
                Ok((Some(identity), _)) if !seen.insert(identity.clone()) => {}
                Ok((_, answer)) => answers.found.push((place, answer)),
                Err(error) => answers.failures.push((place, error)),
            }
        }
        answers
    }
}

/// Its account and Region.
async fn identity(connection: &Connection) -> Option<(String, String)> {
    Some((connection.caller().await?.account.clone(), connection.aws.region()?.to_string()))
}
