use dlo_channels::{ChannelsConfig, LeftOut};
use dlo_model::{QueueRef, mask::Masker};
use dlo_runtime::{BadSettings, Bucket, Settings};

pub struct Config {
    pub bucket: Bucket,
    pub channels: ChannelsConfig,
    pub(crate) left_out: Option<LeftOut>,
    pub(crate) watched: Vec<QueueRef>,
    /// Whether a new incident should wait for its ticket's link.
    pub(crate) has_tracker: bool,
    pub(crate) masker: Masker,
}

impl Config {
    pub fn read(mut settings: Settings<'_>) -> Result<Self, BadSettings> {
        let bucket = settings.bucket();
        let watched = settings.queues();
        let masker = settings.masker();
        let (channels, left_out) = ChannelsConfig::read_either(&mut settings);
        let has_tracker = settings.text("DLO_TRACKER").is_some();
        settings.finish(|| {
            Some(Self { bucket: bucket?, watched, channels, left_out, has_tracker, masker })
        })
    }
}
