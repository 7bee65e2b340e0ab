//! Listed queues that share a name. A ledger goes by its queue's name, so only one can be watched.

use dlo_model::QueueRef;

/// A sentence about `later`, if it is another queue than `first` and not just another spelling.
pub fn clash(first: &QueueRef, later: &QueueRef) -> Option<String> {
    let watched = Place::of(first)?;
    let ignored = Place::of(later)?;
    let regions = watched.region.zip(ignored.region);
    let is_another = watched.account != ignored.account || regions.is_some_and(|(a, b)| a != b);
    is_another.then(|| {
        format!(
            "`DLO_QUEUES` lists two queues named `{}`, so {} is watched and {} is not; \
             each account and Region needs a stack of its own",
            first.name(),
            watched.address,
            ignored.address
        )
    })
}

struct Place<'a> {
    address: &'a str,
    account: &'a str,
    /// A local emulator's URL has none.
    region: Option<&'a str>,
}

impl<'a> Place<'a> {
    /// A bare name does not say where the queue is.
    fn of(queue: &'a QueueRef) -> Option<Self> {
        match queue {
            QueueRef::Name(_) => None,
            QueueRef::Arn(arn) => Some(Self {
                address: arn.as_str(),
                account: arn.account(),
                region: Some(arn.region()),
            }),
            QueueRef::Url { url, .. } => Some(Self {
                address: url,
                account: url.rsplit('/').nth(1)?,
                region: url.split_once("://sqs.").and_then(|(_, rest)| rest.split('.').next()),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_another_account_or_region_is_a_clash() {
        let first = "arn:aws:sqs:eu-west-1:111122223333:dlq".parse().unwrap();
        for (later, is_clash) in [
            ("dlq", false),
            ("arn:aws:sqs:eu-west-1:111122223333:dlq", false),
            ("https://sqs.eu-west-1.amazonaws.com/111122223333/dlq", false),
            ("http://127.0.0.1:4566/111122223333/dlq", false),
            ("arn:aws:sqs:us-east-1:111122223333:dlq", true),
            ("arn:aws:sqs:eu-west-1:444455556666:dlq", true),
            ("https://sqs.us-east-1.amazonaws.com/111122223333/dlq", true),
        ] {
            assert_eq!(clash(&first, &later.parse().unwrap()).is_some(), is_clash, "{later}");
        }
    }
}
