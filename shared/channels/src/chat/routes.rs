//! Which channel a queue's notices go to.

use std::collections::BTreeMap;

use dlo_model::ledger::Profile;

use super::Service;

/// The stack's channel, and those that a queue's tag may choose instead.
pub struct Routes {
    pub default: Box<dyn Service>,
    pub named: BTreeMap<String, Box<dyn Service>>,
}

#[derive(Clone, Copy)]
pub struct Route<'a> {
    /// Empty for the stack's own channel.
    pub name: &'a str,
    pub service: &'a dyn Service,
}

impl Routes {
    pub fn of_stack(&self) -> Route<'_> {
        Route { name: "", service: self.default.as_ref() }
    }

    pub fn of_queue(&self, profile: &Profile) -> Route<'_> {
        let chosen = self.all().find(|route| Some(route.name) == profile.chat_route.as_deref());
        chosen.unwrap_or(self.of_stack())
    }

    pub fn all(&self) -> impl Iterator<Item = Route<'_>> {
        let named = self.named.iter().map(|(name, it)| Route { name, service: it.as_ref() });
        std::iter::once(self.of_stack()).chain(named)
    }
}
