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
        Update::Searching(queue, segments) => {
            let template = "Searching {msg} {bar:30} {human_pos}/{human_len} segments, {eta} left";
            let style = ProgressStyle::with_template(template).expect("the template is valid");
            *bar = ProgressBar::new(segments).with_style(style).with_message(queue.to_string());
        }
        Update::Handled(letters) => bar.set_position(letters),
        Update::Paused => bar.finish_and_clear(),
        Update::WaitingForCounts(at_most) => say(&format!(
            "What SQS reports is behind. Waiting for it to catch up, for {} at most.",
            output::duration(at_most)
        )),
        Update::CheckingRunner(job) => {
            say(&format!("Job {job} has these letters. Checking whether it is still running."))
        }
        Update::JobBegan(job) => {
            say(&format!("This is job {job}. If this terminal closes, it pauses."))
        }
        Update::Watching { job, wave, letters, at_most, ends_early } => {
            let early =
                if ends_early { ", or a minute if the destination is empty by then" } else { "" };
            say(&format!(
                "Wave {wave}, of {}, is sent. Watching for returns for {}{early}. To go on now: dlo jobs go-on {job}",
                human::count(letters, "letter"),
                output::duration(at_most)
            ));
        }
        Update::StillWatching { left, backlog } => {
            let backlog = backlog.map(|depth| {
                let [waiting, in_flight] =
                    [depth.visible + depth.delayed, depth.in_flight].map(human::number);
                format!(" The destination has {waiting} waiting and {in_flight} in flight.")
            });
            say(&format!(
                "Still watching, for {} at most.{}",
                output::duration(left),
                backlog.unwrap_or_default()
            ));
        }
        Update::WavePassed { wave, returned } => {
            let returned =
                if returned == 0 { "Nothing".into() } else { human::count(returned, "letter") };
            say(&format!("Wave {wave} passed. {returned} came back."));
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
