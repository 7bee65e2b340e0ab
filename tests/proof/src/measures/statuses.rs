//! The peak memory of a process that reads a million letters, each with its status.

use std::{env, fs, path::Path, process::Command, sync::Arc};

use dlo_model::{examples::NOW, ledger::Status};
use dlo_runtime::Bucket;
use dlo_store::{Days, IndexReader, LetterReader, Store};
use fastrand::Rng;

use super::{directory::Directory, drain::drain_orders, measure::Measure};
use crate::stack::{BUCKET, Setup, Stack, on_virtual_clock};

/// The argument on which this program must print [`read_statuses`] of the path that follows.
pub const READ_STATUSES: &str = "read-statuses";
const SWEEPS: u32 = 10;
const LETTERS_PER_SWEEP: u32 = 100_000;

pub fn memory_for_statuses() -> Vec<Measure> {
    let root = env::temp_dir().join(format!("dlo-statuses-{}", std::process::id()));
    on_virtual_clock(async {
        let (stack, mut random) = (Stack::new(&Setup::default()), Rng::with_seed(1));
        for _ in 0..SWEEPS {
            drain_orders(&stack, LETTERS_PER_SWEEP, &mut random).await;
        }
        Directory::write(&root, stack.cloud.world().bucket(BUCKET).unwrap());
    });
    let reader = Command::new(env::current_exe().unwrap()).arg(READ_STATUSES).arg(&root).output();
    fs::remove_dir_all(root).unwrap();
    let reader = reader.unwrap();
    assert!(reader.status.success(), "{}", String::from_utf8_lossy(&reader.stderr));
    let peak_bytes = String::from_utf8_lossy(&reader.stdout).trim().parse().unwrap();
    vec![Measure::new("megabytes to read a million statuses", peak_bytes, 1_000_000, 100)]
}

/// Reads as `dlo letters` does. Returns this process's peak resident memory in bytes, on Linux.
pub fn read_statuses(root: &Path) -> u64 {
    let store = Store::over(Arc::new(Directory(root.to_owned())), &Bucket(BUCKET.to_owned()));
    let queue = Setup::default().dlq.parse().unwrap();
    let open = on_virtual_clock(async {
        let index = IndexReader::new(store.clone(), store.snapshot(&queue).await.unwrap().unwrap());
        let segments = store.segments(&queue, Days::default()).await.unwrap();
        let (mut letters, mut open) = (LetterReader::new(index, segments, NOW), 0);
        while let Some(letter) = letters.next().await.unwrap() {
            open += u32::from(letter.entry.status == Status::Open);
        }
        open
    });
    assert_eq!(open, SWEEPS * LETTERS_PER_SWEEP);
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() * 1_024
}
