//! Showing an operation's updates on stderr. Bars and spinners show only on a terminal.

use std::{
    fmt::Write,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use dlo_model::human;
use dlo_redrive::{Observer, Update};
use dlo_sweep::Progress;
use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use crate::output;

pub fn observer(progress: Progress) -> Observer {
    let bar = Mutex::new(ProgressBar::hidden());
    Arc::new(move |update| {
        show(update, &mut bar.lock().unwrap_or_else(PoisonError::into_inner), &progress);
    })
}

fn show(update: Update, bar: &mut ProgressBar, progress: &Progress) {
    let say = |text: &str| bar.suspend(|| output::say(text));
    match update {
        Update::WaitingFor(holder) => {
            say(&format!("Waiting for {holder} to finish with this queue."))
        }
        Update::Indexing(queue) => say(&format!("Writing the index of {queue} from its archive.")),
        Update::Indexed { assumed, losses } => {
            for loss in losses {
                say(&format!("warning: {loss}"));
            }
            if assumed > 0 {
                say(&assumed_statuses(assumed));
            }
        }
        Update::ReadingQueue => *bar = spinner(progress),
        Update::Handling(letters) => {
            let style = ProgressStyle::with_template("{bar:30} {human_pos}/{human_len} {eta} left");
            *bar = ProgressBar::new(letters).with_style(style.expect("the template is valid"));
        }
        Update::Handled(letters) => bar.set_position(letters),
        Update::Paused => bar.finish_and_clear(),
        Update::CanarySent { wait } => {
            let wait = output::duration(wait);
            say(&format!("The canary is sent. Watching for {wait} in case it comes back."));
        }
        Update::CanaryPassed => {
            say("The canary did not come back.");
            bar.reset_eta();
        }
    }
}

fn assumed_statuses(letters: u64) -> String {
    format!(
        "The ledger had no record of what became of {}. Each has the status under which it is not \
         sent twice; `dlo redrive --from archive` can still send them.",
        human::count(letters, "letter")
    )
}

/// Shows how many letters are received from now on.
pub fn spinner(progress: &Progress) -> ProgressBar {
    let (progress, before) = (progress.clone(), progress.letters());
    let letters = move |_: &ProgressState, out: &mut dyn Write| {
        let _ = write!(out, "{}", human::count(progress.letters() - before, "letter"));
    };
    let style = ProgressStyle::with_template("{spinner} Reading the queue: {letters}");
    let style = style.expect("the template is valid").with_key("letters", letters);
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}
