//! What has happened to a letter, as `dlo trace` tells it.

use dlo_frontend::words::{
    self,
    trace::{Step, StepTime},
};
use dlo_operations::trace::Story;

use super::{Prose, exact_time};

pub struct StoryView {
    /// Each with its time, which is empty if it is that of the step before.
    pub steps: Vec<(String, Prose)>,
    pub present: Prose,
}

impl StoryView {
    pub fn new(story: &Story) -> Self {
        let step = |Step { time, words }| {
            let time = match time {
                StepTime::At(at) => exact_time(at),
                StepTime::Unknown => "Time not known".to_owned(),
                StepTime::Same => String::new(),
            };
            (time, Prose::verbatim(&words))
        };
        Self {
            steps: words::trace::steps(story).into_iter().map(step).collect(),
            present: Prose::new(&words::trace::present(story)),
        }
    }
}
