//! Ctrl-C, and the signals that mean the same.

use dlo_sweep::Progress;

use crate::{exit::Exit, output};

pub async fn stop_then_exit(progress: Progress) {
    before_exit("Stopping, and making letters visible again.").await;
    progress.stop();
}

/// Waits for the first interruption, and says `notice`. A second one ends the process.
pub async fn before_exit(notice: &str) {
    interrupt().await;
    output::say(&format!("{notice} Ctrl-C again ends at once."));
    tokio::spawn(async {
        interrupt().await;
        std::process::exit(Exit::Interrupted as i32);
    });
}

#[cfg(unix)]
async fn interrupt() {
    use tokio::signal::unix::{SignalKind, signal};
    let received = async |kind| match signal(kind) {
        Ok(mut signals) => drop(signals.recv().await),
        Err(_) => std::future::pending().await,
    };
    tokio::select! {
        () = received(SignalKind::interrupt()) => {}
        () = received(SignalKind::terminate()) => {}
        () = received(SignalKind::hangup()) => {}
    }
}

#[cfg(not(unix))]
async fn interrupt() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
