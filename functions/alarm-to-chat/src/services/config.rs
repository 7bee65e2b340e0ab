//! The settings of a chat service.

use std::str::FromStr;

use aws_config::SdkConfig;
use dlo_outbound::{Secret, SecretId, SecretSource};
use dlo_runtime::{Settings, WebUrl};

use super::{Routes, Service, discord, slack, teams};

#[derive(Clone, Copy)]
enum Kind {
    Slack,
    Teams,
    Discord,
}

impl FromStr for Kind {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "slack" => Ok(Self::Slack),
            "teams" => Ok(Self::Teams),
            "discord" => Ok(Self::Discord),
            _ => Err("`slack`, `teams` or `discord`"),
        }
    }
}

struct Route(String, SecretSource);

impl FromStr for Route {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let dlo_runtime::Route { name, secret } = text.parse()?;
        Ok(Self(name, secret.parse::<SecretId>()?.named_by("DLO_CHAT_ROUTES")))
    }
}

pub struct ServiceConfig {
    kind: Kind,
    secret: SecretSource,
    routes: Vec<Route>,
    bot: slack::Bot,
}

impl ServiceConfig {
    pub(crate) fn read(settings: &mut Settings<'_>) -> Option<Self> {
        settings.text("DLO_CHAT")?;
        let kind = settings.optional("DLO_CHAT");
        settings.optional::<WebUrl>("DLO_CHAT_WEBHOOK_URL");
        let local = if settings.text("DLO_CHAT_TOKEN").is_some() {
            "DLO_CHAT_TOKEN"
        } else {
            "DLO_CHAT_WEBHOOK_URL"
        };
        let secret = SecretSource::read(settings, "DLO_CHAT_SECRET", local);
        let routes = settings.list("DLO_CHAT_ROUTES");
        let bot = slack::Bot::read(settings);
        Some(Self { kind: kind?, secret: secret?, routes, bot })
    }

    pub fn connect(&self, aws: &SdkConfig) -> Routes {
        let service = |source: &SecretSource| -> Box<dyn Service> {
            let secret = Secret::new(source.clone(), aws);
            match self.kind {
                Kind::Slack => Box::new(slack::Slack::new(secret, self.bot.clone())),
                Kind::Teams => Box::new(teams::Teams::new(secret)),
                Kind::Discord => Box::new(discord::Discord::new(secret)),
            }
        };
        let named = self.routes.iter().map(|Route(name, source)| (name.clone(), service(source)));
        Routes { default: service(&self.secret), named: named.collect() }
    }
}
