//! An incident's timeline in words.

use dlo_model::{human, ledger::JobId};
use dlo_operations::timeline::{Milestone, Timeline, TimelineEvent};

use super::{job::ending_in_words, text};
use crate::sheet::{Page, Sheet};

pub fn page(timeline: &Timeline) -> Page {
    let Timeline { id, title, queue_arn, letters, open, events } = timeline;
    let (letters, open) = (human::count(*letters, "letter"), human::number(*open));
    let began_at = events.iter().find(|it| it.what == Milestone::FirstLetterSent).map(|it| it.at);
    let for_people = |event: &TimelineEvent| {
        let after = began_at.map(|at| event.at.duration_since(at)).unwrap_or_default();
        let sign = if after.is_negative() { "-" } else { "+" };
        vec![text::time(event.at), format!("{sign}{}", human::duration(after)), describe(event)]
    };
    let as_data = |event: &TimelineEvent| {
        let letters = event.letters.map(|count| count.to_string()).unwrap_or_default();
        vec![format!("{:.0}", event.at), describe(event), letters]
    };
    Page {
        title: title.clone(),
        notes: vec![format!("Incident {id} in {}: {letters}, {open} open.", queue_arn.name())],
        sheets: vec![Sheet {
            title: "Timeline",
            header: vec!["Time (UTC)", "From the first letter", "Event"],
            rows: events.iter().map(for_people).collect(),
        }],
        data: Sheet {
            title: "",
            header: vec!["at", "event", "letters"],
            rows: events.iter().map(as_data).collect(),
        },
    }
}

pub fn describe(event: &TimelineEvent) -> String {
    let letters = human::count(event.letters.unwrap_or(0), "letter");
    let job_of = |job: &Option<JobId>| job.map(|job| format!(" (job {job})")).unwrap_or_default();
    match &event.what {
        Milestone::Deployed { function } => format!("{function} was deployed"),
        Milestone::FirstLetterSent => "The first message that failed was sent".to_owned(),
        Milestone::CameAgain => "Messages began to fail again".to_owned(),
        Milestone::LastLetterSent => "The last message that failed was sent".to_owned(),
        Milestone::Noticed => "A sweep opened the incident".to_owned(),
        Milestone::TicketOpened { url } => format!("The ticket was opened: {url}"),
        Milestone::Muted { by } => format!("{by} muted the incident"),
        Milestone::Unmuted { by } => format!("{by} unmuted the incident"),
        Milestone::Redriven { by, to, job } => {
            format!("{by} redrove {letters} to {to}{}", job_of(job))
        }
        Milestone::Returned { job } => format!("{letters} came back{}", job_of(job)),
        Milestone::JobEnded { job, how } => format!("Job {job} ended: {}", ending_in_words(*how)),
        Milestone::Discarded { by } => format!("{by} discarded {letters}"),
        Milestone::Erased { by } => format!("{by} erased {letters}"),
        Milestone::Left => format!("{letters} left the queue, with no one acting through dlo"),
        Milestone::Aged => format!("{letters} closed with age"),
        Milestone::NoneOpen => "No letter was open any more".to_owned(),
        Milestone::TicketClosed => "The ticket was closed".to_owned(),
    }
}
