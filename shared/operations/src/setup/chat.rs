//! Which chat service a webhook belongs to.

use dlo_runtime::WebUrl;
use secrecy::{ExposeSecret, SecretString};
use strum::{Display, EnumString, VariantArray};

/// As the parameter `Chat` spells them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ChatKind {
    Slack,
    Teams,
    Discord,
}

const DOMAINS: [(&str, ChatKind); 5] = [
    ("hooks.slack.com", ChatKind::Slack),
    (".logic.azure.com", ChatKind::Teams),
    (".powerplatform.com", ChatKind::Teams),
    ("discord.com", ChatKind::Discord),
    ("discordapp.com", ChatKind::Discord),
];

impl ChatKind {
    /// Nothing, if its host does not show it.
    pub fn of_webhook(webhook: &SecretString) -> Option<Self> {
        let WebUrl(url) = webhook.expose_secret().parse().ok()?;
        let host = url.host_str()?;
        DOMAINS.into_iter().find(|(domain, _)| host.ends_with(domain)).map(|(_, kind)| kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_names_the_service() {
        for (webhook, kind) in [
            ("https://hooks.slack.com/services/T/B/x", Some(ChatKind::Slack)),
            ("https://a.b.environment.api.powerplatform.com:443/x", Some(ChatKind::Teams)),
            ("https://discord.com/api/webhooks/1/x", Some(ChatKind::Discord)),
            ("https://chat.test/hooks.slack.com", None),
        ] {
            assert_eq!(ChatKind::of_webhook(&webhook.into()), kind, "{webhook}");
        }
    }
}
