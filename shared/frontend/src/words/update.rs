//! What a long operation has to say while it works.

use dlo_model::human;
use dlo_redrive::Update;

use super::text;

/// Nothing, for an update that only moves a progress bar.
pub fn describe(update: &Update) -> Option<String> {
    Some(match update {
        Update::WaitingFor(holder) => format!("Waiting for {holder} to finish with this queue."),
        Update::Indexing(queue) => format!("Writing the index of {queue} from its archive."),
        Update::Indexed { assumed, losses } => {
            let mut lines: Vec<_> = losses.iter().map(|loss| format!("warning: {loss}")).collect();
            lines.extend((*assumed > 0).then(|| assumed_statuses(*assumed)));
            return (!lines.is_empty()).then(|| lines.join("\n"));
        }
        Update::WaitingForCounts(at_most) => format!(
            "What SQS reports is behind. Waiting for it to catch up, for {} at most.",
            text::duration(*at_most)
        ),
        Update::CheckingRunner(job) => {
            format!("Job {job} has these letters. Checking whether it is still running.")
        }
        Update::JobBegan(job) => format!("This is job {job}."),
        Update::Watching { wave, letters, at_most, ends_early, .. } => format!(
            "Wave {wave}, of {}, is sent. Watching for returns for {}{}.",
            human::count(*letters, "letter"),
            text::duration(*at_most),
            if *ends_early { ", or a minute if the destination is empty by then" } else { "" }
        ),
        Update::StillWatching { left, backlog } => {
            let backlog = backlog.map(|depth| {
                let [waiting, in_flight] =
                    [depth.visible + depth.delayed, depth.in_flight].map(human::number);
                format!(" The destination has {waiting} waiting and {in_flight} in flight.")
            });
            let backlog = backlog.unwrap_or_default();
            format!("Still watching, for {} at most.{backlog}", text::duration(*left))
        }
        Update::WavePassed { wave, returned: 0 } => {
            format!("Wave {wave} passed. Nothing came back.")
        }
        Update::WavePassed { wave, returned } => {
            format!("Wave {wave} passed. {} came back.", human::count(*returned, "letter"))
        }
        Update::ReadingQueue
        | Update::Handling(_)
        | Update::Searching(..)
        | Update::Handled(_)
        | Update::Paused => return None,
    })
}

fn assumed_statuses(letters: u64) -> String {
    format!(
        "The ledger had no record of what became of {}. Each has the status under which it is not \
         sent twice; `dlo redrive --from archive` can still send them.",
        human::count(letters, "letter")
    )
}
