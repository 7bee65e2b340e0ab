use dlo_model::{QueueRef, mask::Masker};
use dlo_runtime::{BadSettings, Bucket, Settings};
use dlo_trackers::TrackerConfig;

pub struct Config {
    pub bucket: Bucket,
    pub tracker: Option<TrackerConfig>,
    pub(crate) watched: Vec<QueueRef>,
    pub(crate) chat_queue: Option<QueueRef>,
    pub(crate) masker: Masker,
    /// Close a ticket when none of its letters is open any more.
    pub(crate) may_close: bool,
}

impl Config {
    pub fn read(mut settings: Settings<'_>) -> Result<Self, BadSettings> {
        let bucket = settings.bucket();
        let watched = settings.queues();
        let masker = settings.masker();
        let tracker = TrackerConfig::read(&mut settings);
        let chat_queue = settings.optional("DLO_CHAT_QUEUE_URL");
        let may_close = settings.switch("DLO_TRACKER_CLOSE");
        settings.finish(|| {
            Some(Self { bucket: bucket?, watched, tracker, chat_queue, masker, may_close })
        })
    }
}
