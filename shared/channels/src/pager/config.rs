//! The settings of the pager.

use aws_config::SdkConfig;
use dlo_outbound::{Secret, SecretSource};
use dlo_runtime::{Settings, WebUrl};

use super::{Pager, pagerduty::PagerDuty};

pub struct PagerConfig {
    secret: SecretSource,
    url: Option<WebUrl>,
}

impl PagerConfig {
    /// Nothing, if no key is given, or if `settings` now has a problem.
    pub fn read(settings: &mut Settings<'_>) -> Option<Self> {
        settings.text("DLO_PAGER_SECRET").or(settings.text("DLO_PAGER_KEY"))?;
        let url = settings.optional("DLO_PAGER_URL");
        let secret = SecretSource::read(settings, "DLO_PAGER_SECRET", "DLO_PAGER_KEY")?;
        Some(Self { secret, url })
    }

    pub fn connect(&self, aws: &SdkConfig) -> Box<dyn Pager> {
        Box::new(PagerDuty::new(self.url.clone(), Secret::new(self.secret.clone(), aws)))
    }
}
