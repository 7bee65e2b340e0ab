//! Posting, and keeping a channel from being idle for so long that its service switches it off.

use std::time::Duration;

use dlo_channels::{
    Channels,
    chat::{Message, Route, Routes},
};
use dlo_model::{
    DAY, Moment,
    ledger::{LastPosts, keys::Scope},
};
use dlo_outbound::SendError;
use dlo_runtime::Deadline;
use tracing::warn;

use crate::{Report, context::Context, error::Error};

/// An outage of S3 must not hold the next message up.
const NOTING_TIME: Duration = Duration::from_secs(1);

/// Chat's part of one invocation.
pub struct Announcer<'a> {
    pub(super) context: Context<'a>,
    pub(super) channels: &'a Channels,
    pub(super) routes: &'a Routes,
    pub(super) report: Report,
}

impl<'a> Announcer<'a> {
    pub fn new(context: Context<'a>, channels: &'a Channels, routes: &'a Routes) -> Self {
        Self { context, channels, routes, report: Report::default() }
    }

    /// Returns the thread that it started, if any.
    pub(super) async fn post(
        &mut self,
        route: Route<'_>,
        message: Message<'_>,
        deadline: &Deadline,
    ) -> Result<Option<String>, SendError> {
        let thread = route.service.post(message, deadline).await?;
        self.report.posted += 1;
        if route.service.longest_silence().is_some() {
            self.note_post(route).await;
        }
        Ok(thread)
    }

    /// Posts a line to this channel if it has been silent for as long as its service allows.
    pub(super) async fn keep_alive(&mut self, route: Route<'_>) -> Result<(), Error> {
        let Some(longest_silence) = route.service.longest_silence() else { return Ok(()) };
        let Context { store, deadline, .. } = self.context;
        let last_posts = store.read::<LastPosts>(Scope::Stack).await?;
        match last_posts.body().and_then(|it| it.posted_at.get(route.name)) {
            Some(at) if deadline.now() < at.plus(longest_silence) => {}
            Some(_) => {
                let document = self.context.renderer().sign_of_life();
                self.post(route, Message::new(&document), &self.context.calling()).await?;
            }
            // Its silence is counted from when we first hear of it.
            None => self.note_post(route).await,
        }
        Ok(())
    }

    /// If this fails, the next line only comes sooner than it had to.
    async fn note_post(&self, route: Route<'_>) {
        let deadline = self.context.deadline.at_most(NOTING_TIME);
        let now = deadline.now();
        let note = |last_posts: &mut LastPosts| {
            let before = last_posts.posted_at.insert(route.name.to_owned(), now);
            before.is_none_or(|at| now >= at.plus(DAY))
        };
        let noted = deadline.limit(self.context.store.amend(Scope::Stack, &deadline, note)).await;
        if let Err(error) = noted.unwrap_or_else(|late| Err(late.into())) {
            warn!(%error, "the time of the last post was not recorded");
        }
    }
}
