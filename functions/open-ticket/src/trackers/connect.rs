//! The client that a tracker's settings ask for.

use aws_config::SdkConfig;
use dlo_outbound::Secret;

use super::{Tracker, TrackerConfig, config::Kind, github::GitHub, gitlab::GitLab, jira::Jira};

impl TrackerConfig {
    pub fn connect(&self, aws: &SdkConfig) -> Box<dyn Tracker> {
        let config = self.clone();
        let secret = Secret::new(self.secret.clone(), aws);
        match self.kind {
            Kind::GitHub => Box::new(GitHub::new(config, secret)),
            Kind::GitLab => Box::new(GitLab::new(config, secret)),
            Kind::JiraCloud | Kind::JiraDataCenter => Box::new(Jira::new(config, secret)),
        }
    }
}
