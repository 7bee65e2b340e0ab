//! A tracker whose search lags a minute, a chat channel and a pager.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use dlo_channels::{
    chat::{Message, Service},
    pager::{Page, Pager},
};
use dlo_model::{
    IncidentId,
    document::Document,
    ledger::{CloseReason, Mention, Ticket, plan::ticket::TicketStatus},
};
use dlo_outbound::{Checkup, Recovery, SendError};
use dlo_runtime::Deadline;
use dlo_trackers::{Body, Created, Found, Tracker};
use jiff::Timestamp;
use tokio::time::Instant;

use super::process::Process;

/// As in the released bucket.
const PROJECT: &str = "acme/shop";
const SEARCH_LAG: Duration = Duration::from_mins(1);

pub struct Issue {
    pub incident: IncidentId,
    pub body: Body,
    pub comments: Vec<String>,
    pub status: TicketStatus,
    pub created: Instant,
}

/// What people can read.
#[derive(Default)]
pub struct Published {
    /// Ticket 1 is the first.
    pub issues: Vec<Issue>,
    pub messages: Vec<String>,
    /// Each woke someone. A trigger that joins an open alert adds none.
    pub alerts: Vec<Alert>,
}

pub struct Alert {
    pub key: String,
    pub text: String,
    pub is_open: bool,
}

pub struct Vendor {
    pub process: Arc<Process>,
    pub published: Arc<Mutex<Published>>,
}

impl Vendor {
    async fn call<T>(
        &self,
        deadline: &Deadline,
        effect: impl FnOnce(&mut Published) -> T,
    ) -> Result<T, SendError> {
        tokio::time::sleep(Duration::from_millis(300)).await;
        self.process.face_hazards().await;
        let faults = || {
            let mut world = self.process.cloud.world();
            (world.strikes(|it| it.throttle * 4.0), world.strikes(|it| it.lost_reply * 8.0))
        };
        // As the real client does, it sends nothing once its time is up.
        let (is_down, is_lost) = faults();
        if is_down || deadline.remaining().is_zero() {
            return Err(SendError::new("it is down", Recovery::Retry { after: None }));
        }
        let result = effect(&mut self.published.lock().unwrap());
        self.process.face_hazards().await;
        if is_lost {
            Err(SendError::new("no answer came", Recovery::CheckIfDone { after: None }))
        } else {
            Ok(result)
        }
    }

    async fn edit(
        &self,
        ticket: &Ticket,
        deadline: &Deadline,
        edit: impl FnOnce(&mut Issue),
    ) -> Result<(), SendError> {
        let number: usize = ticket.id.parse().unwrap();
        self.call(deadline, |published| edit(&mut published.issues[number - 1])).await
    }
}

fn ticket(number: usize) -> Ticket {
    Ticket {
        key: format!("#{number}"),
        url: format!("https://tracker.example/{number}"),
        project: PROJECT.to_owned(),
        id: number.to_string(),
    }
}

#[async_trait]
impl Tracker for Vendor {
    fn name(&self) -> &'static str {
        "the tracker"
    }

    fn project(&self, _: Option<&str>) -> &'static str {
        PROJECT
    }

    fn render(&self, document: &Document) -> Body {
        Body::of_text(&format!("{document:?}"))
    }

    async fn create(
        &self,
        _: &str,
        incident: IncidentId,
        _: &str,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<Created, SendError> {
        let create = |published: &mut Published| {
            published.issues.push(Issue {
                incident,
                body: body.clone(),
                comments: Vec::new(),
                status: TicketStatus::Open,
                created: Instant::now(),
            });
            Created { ticket: ticket(published.issues.len()), refused_assignee: None }
        };
        self.call(deadline, create).await
    }

    async fn find(
        &self,
        _: &str,
        incident: IncidentId,
        _: Timestamp,
        deadline: &Deadline,
    ) -> Result<Vec<Ticket>, SendError> {
        let is_found = |(_, it): &(usize, &Issue)| {
            it.incident == incident && it.created.elapsed() >= SEARCH_LAG
        };
        self.call(deadline, |published| {
            published
                .issues
                .iter()
                .enumerate()
                .filter(is_found)
                .map(|(position, _)| ticket(position + 1))
                .collect()
        })
        .await
    }

    async fn read(&self, ticket: &Ticket, deadline: &Deadline) -> Result<Option<Found>, SendError> {
        let mut found = None;
        self.edit(ticket, deadline, |it| {
            let (ticket, body) = (ticket.clone(), it.body.clone());
            found = Some(Found { ticket, status: it.status, body, may_be_read_only: false });
        })
        .await?;
        Ok(found)
    }

    async fn rewrite(
        &self,
        ticket: &Ticket,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.edit(ticket, deadline, |it| it.body = body.clone()).await
    }

    async fn comment(
        &self,
        ticket: &Ticket,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.edit(ticket, deadline, |it| it.comments.push(body.text())).await
    }

    async fn close(
        &self,
        ticket: &Ticket,
        verdict: CloseReason,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.edit(ticket, deadline, |it| {
            it.status = TicketStatus::Closed(verdict, Some(deadline.now()))
        })
        .await
    }

    async fn reopen(&self, ticket: &Ticket, deadline: &Deadline) -> Result<(), SendError> {
        self.edit(ticket, deadline, |it| it.status = TicketStatus::Open).await
    }

    async fn check(&self, _: &str, _: &mut Checkup, deadline: &Deadline) -> Result<(), SendError> {
        self.call(deadline, |_| ()).await
    }
}

#[async_trait]
impl Service for Vendor {
    fn name(&self) -> &'static str {
        "chat"
    }

    fn mention(&self, mention: &Mention) -> Result<String, &'static str> {
        Ok(mention.to_string())
    }

    async fn post(
        &self,
        message: Message<'_>,
        deadline: &Deadline,
    ) -> Result<Option<String>, SendError> {
        let text = format!("{:?}", message.document);
        self.call(deadline, |published| published.messages.push(text)).await.map(|()| None)
    }

    async fn check(&self, _: &mut Checkup, deadline: &Deadline) -> Result<(), SendError> {
        self.call(deadline, |_| ()).await
    }
}

#[async_trait]
impl Pager for Vendor {
    fn name(&self) -> &'static str {
        "the pager"
    }

    async fn trigger(&self, page: Page<'_>, deadline: &Deadline) -> Result<(), SendError> {
        let trigger = |Published { alerts, .. }: &mut Published| {
            if !alerts.iter().any(|alert| alert.is_open && alert.key == page.key) {
                let text = format!("{:?}", page.document);
                alerts.push(Alert { key: page.key.to_owned(), text, is_open: true });
            }
        };
        self.call(deadline, trigger).await
    }

    async fn resolve(&self, key: &str, deadline: &Deadline) -> Result<(), SendError> {
        let resolve = |Published { alerts, .. }: &mut Published| {
            alerts.iter_mut().for_each(|alert| alert.is_open &= alert.key != key);
        };
        self.call(deadline, resolve).await
    }

    async fn check(&self, _: &mut Checkup, deadline: &Deadline) -> Result<(), SendError> {
        self.call(deadline, |_| ()).await
    }
}
