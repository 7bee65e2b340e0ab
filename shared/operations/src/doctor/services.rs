//! A tracker, a chat service and a pager, as some settings describe them.

use std::time::Duration;

use aws_config::SdkConfig;
use dlo_channels::{Channels, ChannelsConfig};
use dlo_model::ledger::{Rules, tags::Choices};
use dlo_outbound::Checkup;
use dlo_runtime::{BadSettings, Deadline, Settings};
use dlo_trackers::{TrackerConfig, check_projects};

const CHECK_TIME: Duration = Duration::from_secs(15);

pub struct Services {
    tracker: Option<TrackerConfig>,
    pub(super) channels: Channels,
    pub(super) choices: Choices,
    pub(super) rules: Rules,
}

impl Services {
    /// It makes no request, and reads no secret yet.
    pub fn read(mut settings: Settings<'_>, aws: &SdkConfig) -> Result<Self, BadSettings> {
        let tracker = TrackerConfig::read(&mut settings);
        let channels = ChannelsConfig::read(&mut settings).connect(aws);
        let mut choices = settings.choices();
        // Only `archive-to-s3` says whether it may drain, and it is not always among those found.
        choices.may_drain |= settings.text("DLO_ALLOW_DRAIN").is_none();
        let rules = settings.rules();
        settings.finish(|| Some(Self { tracker, channels, choices, rules }))
    }

    pub fn is_empty(&self) -> bool {
        self.tracker.is_none() && self.channels.chat.is_none() && self.channels.pager.is_none()
    }

    /// From this machine, with the person's own access to the secrets.
    pub async fn check_from_here(&self, aws: &SdkConfig, deadline: &Deadline) -> Vec<Checkup> {
        let deadline = &deadline.at_most(CHECK_TIME);
        let of_tracker = async {
            let Some(config) = &self.tracker else { return Vec::new() };
            check_projects(config.connect(aws).as_ref(), &config.projects(), deadline).await
        };
        let (mut checkups, of_channels) = tokio::join!(of_tracker, self.channels.check(deadline));
        checkups.extend(of_channels);
        checkups
    }

    /// Nothing, if the services can follow the stack's default rules.
    pub(super) fn check_rules(&self, name: &str) -> Option<Checkup> {
        let mut checkup = Checkup::of(name);
        for problem in self.channels.drop_unusable_rules(&mut self.rules.clone()) {
            checkup.add("wrong_setting", problem.to_string(), "correct the parameter Settings");
        }
        (!checkup.problems.is_empty()).then_some(checkup)
    }
}
