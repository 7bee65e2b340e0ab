//! Showing an operation's updates on stderr. Bars and spinners show only on a terminal.

use std::{
    fmt::Write,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use dlo_frontend::words::update;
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
    if let Some(text) = update::describe(&update) {
        let advice = match &update {
            Update::JobBegan(_) => " If this terminal closes, it pauses.".to_owned(),
            Update::Watching { job, .. } => format!(" To go on now: dlo jobs go-on {job}"),
            _ => String::new(),
        };
        bar.suspend(|| output::say(&format!("{text}{advice}")));
    }
    match update {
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
        Update::WavePassed { .. } => bar.reset_eta(),
        _ => {}
    }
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
