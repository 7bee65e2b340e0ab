//! Choosing letters, reading them back and searching the log for them. It holds no lease.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
};

use dlo_logs::{Budget, LogContents, Lookup, Search, Searched, Trouble, Wanted};
use dlo_model::{
    LetterKey, QueueRef, Record,
    causes::{Finding, Values},
    ledger::{
        Consumer, Counts, IndexEntry, NoCause, SourceSettings,
        lookup::{self, Answer, Candidate},
    },
};
use dlo_runtime::Deadline;
use dlo_store::{IndexReader, StoreError};
use tracing::warn;

use crate::{LogAccess, Sweeper};

/// The whole account may make 5 to 25 a second, and people search too.
const CALLS_PER_SWEEP: u32 = 280;
/// Past this many bytes of bodies, the sample's further letters are looked up by their ids alone.
const BODIES_MAX_BYTES: usize = 16 << 20;
const ERROR_TYPES_KEPT: usize = 5;
/// The most messages that a batch has without a batching window.
const BATCH_MAX_LETTERS: usize = 10;

#[derive(Default)]
pub struct Answers {
    /// What was found, and its error less the values of other letters that shared the failure.
    pub found: HashMap<LetterKey, (Finding, String)>,
    /// Searches that finished and found nothing.
    pub not_found: HashSet<LetterKey>,
    /// By the ARN of the source queue, which may be empty.
    pub sources: BTreeMap<String, SourceAnswer>,
}

pub struct SourceAnswer {
    pub consumer: Consumer,
    pub if_not_found: NoCause,
    pub if_not_searched: NoCause,
}

struct Chosen {
    wanted: Wanted,
    values: Option<Values>,
}

impl Answers {
    pub fn about(&self, key: LetterKey) -> Answer {
        if self.found.contains_key(&key) {
            Answer::Found
        } else if self.not_found.contains(&key) {
            Answer::NothingFound
        } else {
            Answer::NotSearched
        }
    }
}

impl Sweeper {
    pub(super) async fn search_log(
        &self,
        access: &LogAccess,
        index: &mut IndexReader,
        deadline: &Deadline,
    ) -> Result<Answers, StoreError> {
        let mut candidates = Vec::new();
        let collect = |entry: &IndexEntry| candidates.extend(Candidate::of(entry));
        index.scan(|page| page.awaited + page.unconfirmed > 0, collect).await?;
        let seed = usize::try_from(deadline.now().as_second()).unwrap_or_default();
        let counts = &index.snapshot.counts;
        let by_source = self.read_back(counts, &lookup::choose(candidates, seed)).await?;

        let mut answers = Answers::default();
        let mut calls_left = CALLS_PER_SWEEP;
        for ((source, letters), sources_left) in by_source.iter().zip((1..=by_source.len()).rev()) {
            // One busy source must leave calls and time for the others.
            let shares = u32::try_from(sources_left).unwrap_or(u32::MAX);
            let calls = calls_left / shares;
            let mut budget =
                Budget { calls, deadline: deadline.at_most(deadline.remaining() / shares) };
            self.search_source(access, counts, source, letters, &mut budget, &mut answers).await;
            calls_left -= calls.saturating_sub(budget.calls);
        }
        Ok(answers)
    }

    /// The chosen letters, by the ARN of their source queue.
    async fn read_back(
        &self,
        counts: &Counts,
        chosen: &[Candidate],
    ) -> Result<BTreeMap<String, Vec<Chosen>>, StoreError> {
        let segments: BTreeSet<_> = chosen.iter().map(|it| it.segment.clone()).collect();
        let mut unread: HashSet<_> = chosen.iter().map(|it| it.key).collect();
        let mut reader = self.store.read_segments(counts.queue_arn.name(), segments);
        let mut by_source = BTreeMap::<_, Vec<_>>::new();
        let mut bytes = 0;
        while !unread.is_empty()
            && let Some((_, record)) = reader.next().await?
        {
            if unread.remove(&LetterKey::of(&record.message_id)) {
                bytes += record.body.len();
                let source = record.source_queue_arn.as_deref().unwrap_or_default().to_owned();
                by_source.entry(source).or_default().push(Chosen::of(&record, counts, bytes));
            }
        }
        Ok(by_source)
    }

    async fn search_source(
        &self,
        access: &LogAccess,
        counts: &Counts,
        source: &str,
        letters: &[Chosen],
        budget: &mut Budget,
        answers: &mut Answers,
    ) {
        let Some(found) = access.consumer(source, &counts.profile, &budget.deadline).await else {
            return;
        };
        let mut answer = SourceAnswer {
            consumer: found.consumer,
            if_not_found: NoCause::NoLogGroup,
            if_not_searched: NoCause::NoLogGroup,
        };
        if let Some(group) = &answer.consumer.log_group {
            let wanted: Vec<_> = letters.iter().map(|letter| letter.wanted.clone()).collect();
            let source = self.source_settings(source, &budget.deadline).await;
            let search =
                Search { group, letters: &wanted, source, consumer: found.function.as_ref() };
            let searched = access.logs.search(search, budget).await;
            if let Some(trouble) = &searched.trouble {
                warn!(queue = %counts.queue_arn.name(), group, ?trouble, "the log was not searched to the end");
            }
            answer.if_not_found = why_not_found(&searched);
            answer.if_not_searched = why_not_searched(searched.trouble);
            answers.add(letters, searched.lookups);
        }
        answers.sources.insert(source.to_owned(), answer);
    }

    /// Nothing, if the queue is closed to us or does not answer in time.
    async fn source_settings(&self, source: &str, deadline: &Deadline) -> Option<SourceSettings> {
        let queue = QueueRef::Arn(source.parse().ok()?);
        let asking = deadline.at_most(deadline.remaining() / 10);
        let Ok(Ok((_, facts))) = asking.limit(self.queues.open(&queue)).await else { return None };
        Some(facts.into())
    }
}

impl Chosen {
    fn of(record: &Record<'_>, counts: &Counts, bytes_so_far: usize) -> Self {
        let letter = record.letter();
        let values = (bytes_so_far <= BODIES_MAX_BYTES).then(|| Values::of(&letter));
        let wanted = Wanted {
            job_id: counts.profile.diagnoser.diagnose(&letter, &counts.queue_arn).request_id,
            payload_ids: values.as_ref().map(Values::ids).unwrap_or_default(),
            sent_at: record.sent_at,
            first_received_at: letter.first_received_at(),
            archived_at: record.archived_at,
            is_fifo: counts.queue_arn.name().is_fifo(),
            message_id: letter.message_id,
        };
        Self { wanted, values }
    }
}

impl Answers {
    fn add(&mut self, letters: &[Chosen], lookups: Vec<Lookup>) {
        let mut findings = Vec::new();
        for (letter, lookup) in letters.iter().zip(lookups) {
            match lookup {
                Lookup::Found(finding) => findings.push((letter, finding)),
                Lookup::NothingFound => {
                    self.not_found.insert(LetterKey::of(&letter.wanted.message_id));
                }
                Lookup::Unfinished => {}
            }
        }
        for (letter, finding) in &findings {
            // One failure that several letters share can quote the values of any of them.
            let of_same_failure = findings.iter().filter(|(other_letter, other)| {
                other_letter.wanted.message_id != letter.wanted.message_id
                    && (other.logged_at, &other.error) == (finding.logged_at, &finding.error)
            });
            let values = of_same_failure
                .filter_map(|(letter, _)| letter.values.as_ref())
                .take(BATCH_MAX_LETTERS);
            let error =
                values.fold(finding.error.text.clone(), |error, values| values.replace_in(&error));
            self.found.insert(LetterKey::of(&letter.wanted.message_id), (finding.clone(), error));
        }
    }
}

fn why_not_found(searched: &Searched) -> NoCause {
    if searched.log_contents == LogContents::NoErrors {
        return NoCause::NoErrors;
    }
    let mut error_types: Vec<_> = searched.error_types.iter().collect();
    error_types.sort_by_key(|(_, count)| Reverse(**count));
    let commonest = error_types.into_iter().take(ERROR_TYPES_KEPT);
    NoCause::NoMatch { error_types: commonest.map(|(class, _)| class.clone()).collect() }
}

fn why_not_searched(trouble: Option<Trouble>) -> NoCause {
    match trouble {
        None => NoCause::Unfinished,
        Some(Trouble::Denied) => NoCause::Denied,
        Some(Trouble::Throttled) => NoCause::Throttled,
        Some(Trouble::Missing) => NoCause::Missing,
        Some(Trouble::InfrequentAccess) => NoCause::InfrequentAccess,
        Some(Trouble::Failed(code)) => NoCause::Failed(code),
    }
}
