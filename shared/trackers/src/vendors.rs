//! The trackers that `DLO_TRACKER` can name.

use dlo_model::text::letters_and_digits;
use dlo_runtime::Settings;

use crate::{TrackerConfig, config::Vendor, github, gitlab, jira};

const VENDORS: [&Vendor; 4] = [&github::VENDOR, &gitlab::VENDOR, &jira::CLOUD, &jira::DATA_CENTER];

impl TrackerConfig {
    /// Nothing, if no tracker is named, or if `settings` now has a problem.
    pub fn read(settings: &mut Settings<'_>) -> Option<Self> {
        let given = letters_and_digits(&settings.text("DLO_TRACKER")?);
        let is_named =
            |vendor: &&Vendor| vendor.names.iter().any(|name| letters_and_digits(name) == given);
        let vendor = VENDORS.into_iter().find(is_named);
        if vendor.is_none() {
            settings.expect_one_of("DLO_TRACKER", &VENDORS.map(|vendor| vendor.names[0]));
        }
        Self::read_for(vendor, settings)
    }
}
