//! What a stack was given for tags to choose among or to replace: destinations, logs and rules.

use std::str::FromStr;

use dlo_model::ledger::{LogGroups, RuleSet, Rules, tags::Choices};

use crate::Settings;

/// A name, or an ARN. Either may have the wildcards that IAM allows.
#[derive(Clone)]
pub struct LogGroup(pub String);

impl FromStr for LogGroup {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let name = text.rsplit(":log-group:").next().unwrap_or(text).trim_end_matches(":*");
        let is_whole_account = name.starts_with("arn:") && text.ends_with(":*");
        let name = if is_whole_account { "*" } else { name };
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-/#*?".contains(c));
        (is_name && !name.is_empty())
            .then(|| Self(name.to_owned()))
            .ok_or("the name or ARN of a log group")
    }
}

/// `name=secret`, or a secret's ARN alone, which is then known by the last part of its name.
pub struct Route {
    pub name: String,
    pub secret: String,
}

impl FromStr for Route {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Secrets Manager ends every ARN with a dash and six random characters.
        let of_arn =
            || Some((text.split_once(":secret:")?.1.rsplit_once('-')?.0.rsplit('/').next()?, text));
        let named = text.split_once('=').filter(|(name, _)| !name.contains(':')).or_else(of_arn);
        let (name, secret) =
            named.ok_or("the full ARN of a secret, or a name, `=` and a secret's id")?;
        Ok(Self { name: name.trim().to_owned(), secret: secret.trim().to_owned() })
    }
}

impl Settings<'_> {
    /// Those of `DLO_LOG_GROUP` and then `DLO_LOG_GROUPS`.
    pub fn log_groups(&mut self) -> Vec<String> {
        let groups = self.optional("DLO_LOG_GROUP").into_iter().chain(self.list("DLO_LOG_GROUPS"));
        groups.map(|LogGroup(name)| name).collect()
    }

    /// The stack's defaults, which a queue's tags may replace.
    pub fn rules(&mut self) -> Rules {
        let stack = RuleSet {
            min_letters: self.optional("DLO_MIN_LETTERS"),
            ignore: self.optional("DLO_IGNORE"),
            mention: self.optional("DLO_MENTION"),
            page: self.optional("DLO_PAGE"),
        };
        Rules { stack, ..Rules::default() }
    }

    pub fn choices(&mut self) -> Choices {
        Choices {
            may_drain: self.switch("DLO_ALLOW_DRAIN"),
            log_groups: LogGroups::for_many_queues(self.log_groups()),
            tracker_projects: self
                .text("DLO_TRACKER_PROJECT")
                .into_iter()
                .chain(self.list("DLO_TRACKER_PROJECTS"))
                .collect(),
            chat_routes: self
                .list::<Route>("DLO_CHAT_ROUTES")
                .into_iter()
                .map(|it| it.name)
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_are_kept() {
        let groups = "arn:aws:logs:r:1:log-group:/aws/lambda/*:*, arn:aws:logs:*:1:log-group:*, \
                      arn:aws:logs:r:1:*, /ecs/pay-?, /ecs/orders";
        let mut settings = Settings::new(|name| (name == "DLO_LOG_GROUPS").then(|| groups.into()));
        let names = settings.log_groups();
        assert_eq!(
            settings.finish(|| Some(names)).unwrap(),
            ["/aws/lambda/*", "*", "*", "/ecs/pay-?", "/ecs/orders"]
        );
    }

    #[test]
    fn an_arn_goes_by_its_name() {
        assert_eq!(
            "arn:aws:logs:r:1:log-group:/aws/lambda/pay:*".parse::<LogGroup>().unwrap().0,
            "/aws/lambda/pay"
        );
        let route: Route = "arn:aws:secretsmanager:r:1:secret:dlo/team-pay-Ab12Cd".parse().unwrap();
        assert_eq!(route.name, "team-pay");
    }
}
