//! What the consumer's log and the source queue can add to a new ticket. None of it is needed.

use std::time::Duration;

use dlo_model::{
    IncidentId, QueueArn, QueueRef, diagnosis,
    ledger::{Example, Incident, Ledger, Research, SourceSettings},
    links,
    mask::Disclosure,
};
use dlo_runtime::{Deadline, aws::AwsError};
use futures::future::join_all;

use crate::TicketHandler;

const LONGEST_SEARCH: Duration = Duration::from_secs(4);
/// A page can be empty, when its share of the log has no match.
const PAGES_PER_ID: usize = 3;
const EVENTS_PER_PAGE: i32 = 25;
const CLOCK_SKEW_MS: i64 = 60_000;

impl TicketHandler {
    pub(crate) async fn research(
        &self,
        ledger: &Ledger,
        id: IncidentId,
        deadline: &Deadline,
    ) -> Research {
        let Some(incident) = ledger.counts.incidents.get(&id) else { return Research::default() };
        let description = ledger.details.descriptions.get(&id);
        let source_queue = description.and_then(|it| it.source_queue_arn.as_ref());
        let examples = ledger.details.evidence.get(&id).map_or(&[][..], |it| &it.examples);

        let deadline = deadline.at_most(LONGEST_SEARCH.min(deadline.remaining() / 4));
        let tagged = ledger.counts.profile.log_group.as_ref();
        let tagged = tagged.filter(|it| self.config.log_groups.contains(it));
        let log_group =
            tagged.or(self.config.log_groups.first()).filter(|_| !incident.is_drill()).cloned();

        let searches = async {
            let may_read = self.config.masker.disclosure > Disclosure::None;
            let Some((logs, group)) =
                self.logs.as_ref().zip(log_group.as_ref()).filter(|_| may_read)
            else {
                return Vec::new();
            };
            let within_time = async |example| {
                let found =
                    deadline.limit(search(logs, group, example, incident, source_queue)).await;
                found.map_err(|late| late.to_string())?.map_err(|error| error.code)
            };
            join_all(examples.iter().map(within_time)).await
        };
        let (source, searches) =
            tokio::join!(self.source_settings(source_queue, &deadline), searches);
        Research {
            logged_error: searches.iter().flatten().flatten().next().cloned(),
            log_failure: searches.into_iter().find_map(Result::err),
            log_group,
            source,
        }
    }

    /// Nothing, if the queue is not known, is closed to us or does not answer in time.
    async fn source_settings(
        &self,
        queue: Option<&QueueArn>,
        deadline: &Deadline,
    ) -> Option<SourceSettings> {
        let queue = QueueRef::Arn(queue?.clone());
        let Ok(Ok((_, facts))) = deadline.limit(self.queues.open(&queue)).await else {
            return None;
        };
        Some(facts.into())
    }
}

/// The fullest error that was logged with the letter's id.
async fn search(
    logs: &aws_sdk_cloudwatchlogs::Client,
    group: &str,
    letter: &Example,
    incident: &Incident,
    source_queue: Option<&QueueArn>,
) -> Result<Option<String>, AwsError> {
    // A FIFO letter may be dated by its move, which came after every attempt.
    let is_fifo = source_queue.is_some_and(|it| it.name().is_fifo());
    let lead_ms =
        if is_fifo || letter.request_id.is_some() { 360 * CLOCK_SKEW_MS } else { CLOCK_SKEW_MS };
    let request = (logs.filter_log_events().log_group_name(group))
        .filter_pattern(links::log_term(letter.logged_id()))
        .start_time(letter.sent_at.as_millisecond() - lead_ms)
        .end_time(incident.last_archived_at.as_millisecond() + CLOCK_SKEW_MS)
        .limit(EVENTS_PER_PAGE);
    let mut pages = request.into_paginator().send();
    for _ in 0..PAGES_PER_ID {
        let Some(page) = pages.try_next().await.map_err(AwsError::of("logs:FilterLogEvents"))?
        else {
            break;
        };
        let errors =
            page.events().iter().filter_map(|event| diagnosis::from_log_line(event.message()?));
        if let Some(error) = errors.max_by_key(String::len) {
            return Ok(Some(error));
        }
    }
    Ok(None)
}
