//! The settings of a chat service.

use std::str::FromStr;

use aws_config::SdkConfig;
use dlo_outbound::{Secret, SecretId, SecretSource};
use dlo_runtime::{Settings, WebUrl};

use super::{
    Routes, discord,
    service::{Bot, Vendor},
    slack, teams,
};

const VENDORS: [&Vendor; 3] = [&slack::VENDOR, &teams::VENDOR, &discord::VENDOR];

struct RouteSecret(String, SecretSource);

impl FromStr for RouteSecret {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let dlo_runtime::Route { name, secret } = text.parse()?;
        Ok(Self(name, secret.parse::<SecretId>()?.named_by("DLO_CHAT_ROUTES")))
    }
}

pub struct ChatConfig {
    vendor: &'static Vendor,
    secret: SecretSource,
    routes: Vec<RouteSecret>,
    bot: Bot,
}

impl ChatConfig {
    /// Nothing, if no service is named, or if `settings` now has a problem.
    pub fn read(settings: &mut Settings<'_>) -> Option<Self> {
        let given = settings.text("DLO_CHAT")?;
        let vendor = VENDORS.into_iter().find(|vendor| vendor.name.eq_ignore_ascii_case(&given));
        if vendor.is_none() {
            settings.expect_one_of("DLO_CHAT", &VENDORS.map(|vendor| vendor.name));
        }
        settings.optional::<WebUrl>("DLO_CHAT_WEBHOOK_URL");
        let local = if settings.text("DLO_CHAT_TOKEN").is_some() {
            "DLO_CHAT_TOKEN"
        } else {
            "DLO_CHAT_WEBHOOK_URL"
        };
        let secret = SecretSource::read(settings, "DLO_CHAT_SECRET", local);
        let routes = settings.list("DLO_CHAT_ROUTES");
        let api = settings.optional("DLO_CHAT_API_URL");
        let bot = Bot {
            api: api.map(|WebUrl(url)| url.as_str().trim_end_matches('/').to_owned()),
            channel: settings.text("DLO_CHAT_CHANNEL"),
        };
        Some(Self { vendor: vendor?, secret: secret?, routes, bot })
    }

    pub fn connect(&self, aws: &SdkConfig) -> Routes {
        let service = |source: &SecretSource| {
            (self.vendor.connect)(Secret::new(source.clone(), aws), self.bot.clone())
        };
        let named = self.routes.iter().map(|RouteSecret(name, it)| (name.clone(), service(it)));
        Routes { default: service(&self.secret), named: named.collect() }
    }
}
