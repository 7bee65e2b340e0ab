use dlo_model::{Mode, QueueRef, ledger::LogGroups};
use dlo_runtime::{BadSettings, Bucket, Settings};
use dlo_sweep::Policy;

use crate::{nudges::Targets, watchlist::Watchlist};

/// Without these there is no telling what to archive, or where. A mistake in any other setting must
/// not stop letters being archived.
const ESSENTIAL: [&str; 3] = ["DLO_BUCKET", "DLO_QUEUES", "DLO_MODE"];

pub struct Config {
    pub bucket: Bucket,
    pub(crate) watchlist: Watchlist,
    pub(crate) policy: Policy,
    pub(crate) log_groups: LogGroups,
    pub(crate) targets: Targets,
    /// Where to hand out sweeps, so that each queue has an invocation to itself, and to ask for
    /// a later one.
    pub(crate) sweep_queue: Option<QueueRef>,
    /// A sentence for each setting that is wrong, and was left at its default.
    pub(crate) ignored_settings: Vec<String>,
}

impl Config {
    pub fn read(mut settings: Settings<'_>) -> Result<Self, BadSettings> {
        let bucket = settings.bucket();
        let targets = Targets {
            tickets: settings.optional("DLO_TICKET_QUEUE_URL"),
            chat: settings.optional("DLO_CHAT_QUEUE_URL"),
        };
        let sweep_queue: Option<QueueRef> = settings.optional("DLO_SWEEP_QUEUE_URL");
        let failure_queue: Option<QueueRef> = settings.optional("DLO_FAILURE_QUEUE_URL");
        let own =
            [&targets.tickets, &targets.chat, &sweep_queue, &failure_queue].into_iter().flatten();
        let watchlist = Watchlist::read(&mut settings, own.map(|it| it.name().clone()).collect());

        let mut policy = Policy::read(&mut settings);
        let mut choices = settings.choices();
        choices.may_drain |= policy.mode == Mode::Drain;
        if watchlist.is_one_queue() {
            choices.log_groups = LogGroups::for_one_queue(choices.log_groups.allowed);
        }
        let log_groups = choices.log_groups.clone();
        policy.choices = Some(choices);
        if let Some(profile) = &mut policy.profile {
            profile.rules = settings.rules();
            profile.notifiers = settings.optional("DLO_NOTIFIERS").unwrap_or_default();
            profile.reads_logs = !log_groups.allowed.is_empty();
            profile.ticket_queue_url =
                targets.tickets.as_ref().and(settings.text("DLO_TICKET_QUEUE_URL"));
            profile.chat_queue_url = targets.chat.as_ref().and(settings.text("DLO_CHAT_QUEUE_URL"));
        }
        let mut ignored_settings = settings.tolerate_problems_except(&ESSENTIAL);
        ignored_settings.extend_from_slice(&watchlist.clashes);
        settings.finish(|| {
            Some(Self {
                bucket: bucket?,
                watchlist,
                policy,
                log_groups,
                targets,
                sweep_queue,
                ignored_settings,
            })
        })
    }
}
