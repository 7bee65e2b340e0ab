//! Which channel a queue's notices go to.

use std::collections::BTreeMap;

use dlo_model::ledger::Profile;

use super::Service;

/// The stack's channel, and those that a queue's tag may choose instead.
pub struct Routes {
    pub default: Box<dyn Service>,
    pub named: BTreeMap<String, Box<dyn Service>>,
}

impl Routes {
    pub(crate) fn of(&self, profile: &Profile) -> &dyn Service {
        profile
            .chat_route
            .as_ref()
            .and_then(|name| self.named.get(name))
            .unwrap_or(&self.default)
            .as_ref()
    }
}
