//! How far a job has got, in words.

use dlo_model::{human, ledger::JobEnding};
use dlo_operations::{JobSummary, Stage};

pub fn progress(job: &JobSummary) -> String {
    let [handled, letters, returned] =
        [job.handled, job.letters.max(job.handled), job.returned].map(human::number);
    match (job.destinations.is_empty(), job.returned) {
        (true, _) => format!("{handled} of {letters} discarded"),
        (false, 0) => format!("{handled} of {letters} sent"),
        (false, _) => format!("{handled} of {letters} sent, {returned} came back"),
    }
}

pub fn state(job: &JobSummary) -> String {
    let words = match (job.ending, &job.runner) {
        (None, Some(runner)) => return format!("being run by {runner}"),
        (None, None) if job.state == Stage::Paused => "paused",
        (None, None) => "running",
        (Some(JobEnding::Passed | JobEnding::Done), _) if job.handled < job.letters => {
            "done in part"
        }
        (Some(ending), _) => ending_in_words(ending),
    };
    words.to_owned()
}

pub fn ending_in_words(ending: JobEnding) -> &'static str {
    match ending {
        JobEnding::Passed | JobEnding::Done => "done",
        JobEnding::CameBack => "stopped, because letters came back",
        JobEnding::ErrorsLogged => "stopped, because the consumer logged errors",
        JobEnding::Inconclusive => "stopped, because a wave was inconclusive",
        JobEnding::Cancelled => "cancelled",
        JobEnding::Replaced => "replaced by a later job",
    }
}
