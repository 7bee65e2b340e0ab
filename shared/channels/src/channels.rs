//! A stack's chat and its pager, of which it may have either or both.

use aws_config::SdkConfig;
use dlo_model::ledger::{
    Mentions, Rules,
    tags::{TagFault, TagProblem},
};
use dlo_outbound::Checkup;
use dlo_runtime::{BadSettings, Deadline, Settings};
use futures::future::{join, join_all};

use crate::{
    chat::{ChatConfig, Route, Routes},
    pager::{Pager, PagerConfig},
};

pub struct ChannelsConfig {
    chat: Option<ChatConfig>,
    pager: Option<PagerConfig>,
}

pub enum LeftOut {
    Chat(BadSettings),
    Pager(BadSettings),
}

impl ChannelsConfig {
    pub fn read(settings: &mut Settings<'_>) -> Self {
        Self { chat: ChatConfig::read(settings), pager: PagerConfig::read(settings) }
    }

    /// The same, but one whose settings are wrong is left out if the other can still be served.
    pub fn read_either(settings: &mut Settings<'_>) -> (Self, Option<LeftOut>) {
        match (settings.apart(ChatConfig::read), settings.apart(PagerConfig::read)) {
            (Ok(chat @ Some(_)), Err(why)) => {
                (Self { chat, pager: None }, Some(LeftOut::Pager(why)))
            }
            (Err(why), Ok(pager @ Some(_))) => {
                (Self { chat: None, pager }, Some(LeftOut::Chat(why)))
            }
            _ => (Self::read(settings), None),
        }
    }

    /// It makes no request, and reads no secret yet.
    pub fn connect(&self, aws: &SdkConfig) -> Channels {
        Channels {
            chat: self.chat.as_ref().map(|chat| chat.connect(aws)),
            pager: self.pager.as_ref().map(|pager| pager.connect(aws)),
        }
    }
}

#[derive(Default)]
pub struct Channels {
    pub chat: Option<Routes>,
    pub pager: Option<Box<dyn Pager>>,
}

impl Channels {
    /// Says which rules these services cannot follow, and takes such mentions out.
    pub fn drop_unusable_rules(&self, rules: &mut Rules) -> Vec<TagProblem> {
        let mut problems = Vec::new();
        if let Some(severity) = rules.severity().filter(|_| self.pager.is_none()) {
            let fault = TagFault::NotGiven("the stack to have a PagerSecret");
            problems.push(TagProblem::new("dlo:page", &severity.to_string(), fault));
        }
        let Some(routes) = &self.chat else { return problems };
        let refusal =
            |Mentions(all): &Mentions| all.iter().find_map(|it| routes.default.mention(it).err());
        for (name, set) in [("dlo:mention", &mut rules.tags), ("MENTION", &mut rules.stack)] {
            if let Some(expected) = set.mention.as_ref().and_then(refusal)
                && let Some(mentions) = set.mention.take()
            {
                let fault = TagFault::Unreadable(expected);
                problems.push(TagProblem::new(name, &mentions.to_string(), fault));
            }
        }
        problems
    }

    /// Each route and the pager. It posts nothing, and pages nobody.
    pub async fn check(&self, deadline: &Deadline) -> Vec<Checkup> {
        let of_route = async |Route { name, service }: Route<'_>| {
            let mut checkup = Checkup::of(format!("{} {name}", service.name()).trim_end());
            let outcome = service.check(&mut checkup, deadline).await;
            checkup.concluded(outcome)
        };
        let of_pager = async {
            let pager = self.pager.as_ref()?;
            let mut checkup = Checkup::of(pager.name());
            let outcome = pager.check(&mut checkup, deadline).await;
            Some(checkup.concluded(outcome))
        };
        let of_routes = join_all(self.chat.iter().flat_map(Routes::all).map(of_route));
        let (mut checkups, of_pager) = join(of_routes, of_pager).await;
        checkups.extend(of_pager);
        checkups
    }
}
