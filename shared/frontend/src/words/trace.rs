//! A trace in words.

use dlo_model::{
    human,
    ledger::{CauseSource, Status},
};
use dlo_operations::{
    placed,
    trace::{Coverage, Event, Happening, SearchedBy, Story, Trace},
};
use jiff::Timestamp;

use super::text;

/// A line of a letter's story.
pub struct Step {
    pub time: StepTime,
    pub words: String,
}

#[derive(Clone, Copy)]
pub enum StepTime {
    At(Timestamp),
    Unknown,
    /// It would only repeat that of the line above.
    Same,
}

pub fn describe(trace: &Trace) -> String {
    let stories = trace.letters.iter().map(story);
    stories.chain(conclusion(trace)).collect::<Vec<_>>().join("\n\n")
}

/// Paragraphs that say what else matched, and what was searched.
pub fn conclusion(trace: &Trace) -> Vec<String> {
    let mut parts = Vec::new();
    if trace.more > 0 {
        let more = human::count(trace.more, "other message");
        parts.push(format!("The text is also in {more}. --limit shows more of them."));
    } else if trace.letters.is_empty() {
        parts.push(
            "No archived letter has this id or text. A message that was processed never becomes a \
             letter, and nor does one that is still being retried."
                .to_owned(),
        );
    }
    let heading = match trace.searched_by {
        SearchedBy::MessageId => {
            "Searched by message id, and not for letters that only mention it:"
        }
        SearchedBy::Text => "Searched every archived letter, with its attributes and its edits:",
    };
    let queues = trace.searched.iter().map(|queue| format!("\n  {}", coverage(queue)));
    parts.push(format!("{heading}{}", queues.collect::<String>()));
    parts
}

/// Why a letter may have been missed.
pub fn gaps(
    Coverage { place, queue, unopened, not_archived, problems, .. }: &Coverage,
) -> Vec<String> {
    let mut gaps = problems.clone();
    if *unopened > 0 {
        gaps.push(format!("{queue}: {}", could_not_open(*unopened)));
    }
    if *not_archived > 0 {
        let letters = human::count(*not_archived, "letter");
        gaps.push(format!(
            "{queue} has about {letters} that no sweep has archived, and that could not be searched; `dlo sweep {queue}` archives what it can reach"
        ));
    }
    gaps.iter().map(|gap| placed(place.as_deref(), gap)).collect()
}

pub fn could_not_open(letters: u64) -> String {
    let letters = human::count(letters, "letter");
    format!(
        "{letters} could not be opened, being binary, malformed, too large or only a pointer to the payload"
    )
}

fn coverage(queue: &Coverage) -> String {
    let deleted = if queue.is_deleted { " (the queue has been deleted)" } else { "" };
    let since = queue.archived_since.map(|at| format!(", archived since {}", human::time(at)));
    let swept = queue.last_swept_at.map(|at| format!(", last swept at {}", human::time(at)));
    let letters = human::count(queue.letters, "letter");
    let (since, swept) = (since.unwrap_or_default(), swept.unwrap_or_default());
    format!("{}{deleted}: {letters}{since}{swept}", placed(queue.place.as_deref(), &queue.queue))
}

fn story(story: &Story) -> String {
    let heading =
        format!("Letter {} in {} (times in UTC)", story.message_id, story.queue_arn.name());
    let mut lines = vec![placed(story.place.as_deref(), heading)];
    for Step { time, words } in steps(story) {
        let time = match time {
            StepTime::At(at) => text::time(at),
            StepTime::Unknown => "time not known".to_owned(),
            StepTime::Same => String::new(),
        };
        lines.push(format!("  {time:19}  {words}"));
    }
    lines.push(format!("  {}", present(story)));
    lines.iter().map(|line| text::inert(line)).collect::<Vec<_>>().join("\n")
}

pub fn steps(story: &Story) -> Vec<Step> {
    story.events.iter().flat_map(event).collect()
}

/// Where the letter is now.
pub fn present(story: &Story) -> String {
    format!("Now {}: {}", story.status, status(story))
}

fn event(Event { at, what }: &Event) -> Vec<Step> {
    let by =
        |name: &Option<String>| name.as_ref().map(|it| format!(" by {it}")).unwrap_or_default();
    let words = match what {
        Happening::Sent { source_queue_arn } => {
            let name = source_queue_arn.as_deref().and_then(|arn| arn.rsplit(':').next());
            name.map_or("sent".to_owned(), |name| format!("sent to {name}"))
        }
        Happening::DeadLettered { .. } => "dead-lettered by now, and archived".to_owned(),
        Happening::Returned { message_id } => format!("came back, as {message_id}"),
        Happening::Cause { incident_id, title, cause, ticket } => {
            let title = title.as_deref().unwrap_or("no longer in the ledger");
            let ticket =
                ticket.as_ref().map_or("no ticket".to_owned(), |url| format!("ticket {url}"));
            let cause = format!("cause: {title}{}", certainty(*cause));
            let lines = [cause, format!("incident {incident_id}, {ticket}")];
            return lines.map(|words| Step { time: StepTime::Same, words }).into();
        }
        Happening::Redriven { by: name, to, job, sent_as, edited } => {
            let how = match edited.as_deref() {
                None => "redriven".to_owned(),
                Some([]) => "edited and redriven".to_owned(),
                Some(paths) => format!("edited ({}) and redriven", paths.join(", ")),
            };
            let to = to.as_ref().map(|to| format!(" to {to}")).unwrap_or_default();
            let job = job.map(|job| format!(", in job {job}")).unwrap_or_default();
            let copy = sent_as.as_ref().map(|id| format!(", as {id}")).unwrap_or_default();
            format!("{how}{to}{}{job}{copy}", by(name))
        }
        Happening::Discarded { by: name } => format!("discarded{}", by(name)),
        Happening::Left => "found to have left the queue".to_owned(),
        Happening::Aged => "closed with age".to_owned(),
        Happening::Erased { by: name } => format!("erased{}", by(name)),
    };
    vec![Step { time: at.map_or(StepTime::Unknown, StepTime::At), words }]
}

fn certainty(cause: CauseSource) -> &'static str {
    match cause {
        CauseSource::Letter => " (the letter carries its error)",
        CauseSource::Seen => " (logged with its id)",
        CauseSource::Inferred | CauseSource::Presumed => " (inferred, for this letter)",
        CauseSource::Awaited | CauseSource::Pending => " (still being looked up)",
        CauseSource::Unknown => "",
    }
}

fn status(story: &Story) -> &'static str {
    match story.status {
        Status::Open if story.may_be_in_queue => "it waits in the dead-letter queue.",
        Status::Open => "it was drained, and waits in the archive.",
        Status::Redriven if story.events.last().is_some_and(has_no_copy_id) => {
            "SQS moved it back, and gave no id to follow it by. If it failed again it is another letter. It is not known to have been processed."
        }
        Status::Redriven => {
            "it is known to have been sent, and has not come back. It is not known to have been processed."
        }
        Status::Returned => "it came back, and the archive no longer has that attempt.",
        Status::Discarded => "a person gave up on it, and it was not sent back.",
        Status::Left => {
            "it went from the queue, and not through dlo. A purge, expiry and a redrive from the console look alike."
        }
        Status::Aged => "it was drained, and nobody handled it in 14 days. It was not sent back.",
        Status::Erased if story.is_still_archived || story.may_be_in_queue => {
            "but a copy may be left in the archive or the queue. Run `dlo erase` again."
        }
        Status::Erased => "only its id and these events are kept.",
    }
}

fn has_no_copy_id(event: &Event) -> bool {
    matches!(event.what, Happening::Redriven { sent_as: None, .. })
}
