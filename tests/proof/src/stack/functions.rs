//! Invoking the three functions.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use alarm_to_chat::ChatHandler;
use archive_to_s3::Archiver;
use dlo_channels::{Channels, chat::Routes};
use dlo_lambda::Task;
use dlo_logs::Logs;
use dlo_model::{Mode, event::Event};
use dlo_runtime::Settings;
use dlo_sweep::Report;
use open_ticket::TicketHandler;

use super::{
    deployment::{CHAT_NUDGES, LOG_GROUP, SWEEP_NUDGES, Stack, TICKET_NUDGES},
    process::BUCKET,
    trace::Role,
    vendors::Vendor,
};

impl Stack {
    /// Nothing, if the function died.
    pub async fn sweep(&self, event: Event) -> Option<Report> {
        let (process, queues, store) =
            self.start(Role::Sweep(self.mode.get()), Duration::from_mins(4));
        let config = archive_to_s3::Config::read(self.settings()).unwrap();
        let archiver =
            Archiver::new(queues, store, Logs::over(Arc::new(self.cloud.clone())), config);
        let tasks = vec![Task { event, message_id: None }];
        let report = process.perform(Box::pin(archiver.handle(tasks, process.deadline))).await?;
        process.put_late();
        report.unwrap().queues.pop()
    }

    pub async fn open_tickets(&self) {
        let (process, queues, store) = self.start(Role::Ticket, Duration::from_mins(1));
        let tracker = Vendor { process: process.clone(), published: self.published.clone() };
        let config = open_ticket::Config::read(self.settings()).unwrap();
        let handler = TicketHandler { config, store, queues, tracker: Some(Box::new(tracker)) };
        process.perform(Box::pin(handler.handle(self.nudge(), process.deadline))).await;
    }

    pub async fn tell_chat(&self) {
        let (process, _, store) = self.start(Role::Chat, Duration::from_secs(30));
        let vendor =
            || Box::new(Vendor { process: process.clone(), published: self.published.clone() });
        let config = alarm_to_chat::Config::read(self.settings()).unwrap();
        let chat = Some(Routes { default: vendor(), named: BTreeMap::new() });
        let channels = Channels { chat, pager: Some(vendor()) };
        let handler = ChatHandler { config, store, channels };
        process.perform(Box::pin(handler.handle(self.nudge(), process.deadline))).await;
    }

    /// Invokes those two only if they have been nudged.
    pub async fn deliver_nudges(&self) {
        if self.take_nudges(TICKET_NUDGES) {
            self.open_tickets().await;
        }
        if self.take_nudges(CHAT_NUDGES) {
            self.tell_chat().await;
        }
    }

    /// Sweeps if a delayed nudge has come due. Returns how many had.
    pub async fn look_again_if_nudged(&self) -> usize {
        let nudges = {
            let mut world = self.cloud.world();
            let nudges = world.receive(SWEEP_NUDGES, 10, None, false).unwrap();
            for nudge in &nudges {
                world.delete(SWEEP_NUDGES, vec![&nudge.receipt.0]).unwrap();
            }
            nudges.len()
        };
        if nudges > 0 {
            self.sweep(Event::Nudge(self.dlq.clone())).await;
        }
        nudges
    }

    fn take_nudges(&self, queue: &str) -> bool {
        let mut world = self.cloud.world();
        let queue = world.queue(queue).unwrap();
        let has_any = queue.letters().next().is_some();
        queue.purge();
        has_any
    }

    fn nudge(&self) -> Vec<Task> {
        vec![Task { event: Event::Nudge(self.dlq.clone()), message_id: Some("m".to_owned()) }]
    }

    fn settings(&self) -> Settings<'_> {
        Settings::new(|name| {
            let value = match name {
                "DLO_BUCKET" => BUCKET,
                "DLO_QUEUES" => self.dlq.as_str(),
                "DLO_MODE" if self.mode.get() == Mode::Drain => "drain",
                "DLO_TICKET_QUEUE_URL" => TICKET_NUDGES,
                "DLO_CHAT_QUEUE_URL" => CHAT_NUDGES,
                "DLO_SWEEP_QUEUE_URL" => SWEEP_NUDGES,
                "DLO_LOG_GROUPS" if self.reads_log => LOG_GROUP,
                "DLO_PAGE" => "critical",
                "DLO_TRACKER" => "github",
                "DLO_TRACKER_PROJECT" | "DLO_TRACKER_TOKEN" => "acme/shop",
                _ => return None,
            };
            Some(value.to_owned())
        })
    }
}
