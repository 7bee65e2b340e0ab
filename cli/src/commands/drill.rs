use std::time::Duration;

use anyhow::{Context as _, anyhow};
use clap::Args;
use dlo_model::{
    IncidentId, Letter, QueueRef,
    diagnosis::{DRILL_KIND, Diagnoser},
    ledger::Ledger,
};
use dlo_queue::Outgoing;
use serde::Serialize;
use serde_json::json;

use super::{
    expect,
    session::{hold_all, with_custody},
};
use crate::{
    Filter,
    context::{Context, Global},
    exit::{Exit, usage},
    handling::{self, Outcome, Request, Source},
    output, when,
};

/// Send a marked letter to the dead-letter queue, time each hop, and clean up
///
/// It starts no sweep, so it shows how long a real failure would take to be told.
#[derive(Args)]
#[command(after_help = "Example:\n  dlo drill orders-dlq")]
pub struct Drill {
    /// [default: the only queue that the bucket serves]
    #[arg(value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// Give up after this long
    #[arg(long, default_value = "10m", value_parser = when::duration)]
    timeout: Duration,
}

#[derive(Serialize)]
struct Hop {
    name: &'static str,
    /// Null until it is reached.
    seconds: Option<f64>,
    is_configured: bool,
}

impl Drill {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let store = context.store()?;
        let given = match (self.queue, &store.queues().await?[..]) {
            (Some(queue), _) => queue,
            (None, [only]) => QueueRef::Name(only.clone()),
            (None, _) => {
                return Err(usage("name the dead-letter queue to drill: `dlo drill QUEUE`"));
            }
        };
        let (queue, facts) = context.open(&given).await?;
        if facts.redrive_policy.is_some() && !context.policy.allow_redrive_policy {
            return Err(anyhow!(
                "`{}` has a redrive policy, so a consumer may read it; name its dead-letter queue",
                given.name()
            ));
        }
        context.stop_on_interrupt();

        let mark = format!("dlo-drill-{}", context.run.id());
        let letter = Letter {
            body: json!({"type": DRILL_KIND, "drill_id": mark}).to_string(),
            ..Letter::default()
        };
        let id = IncidentId::new(
            &facts.arn,
            &Diagnoser::default().diagnose(&letter, &facts.arn).fingerprint,
        );
        let fifo = given.name().is_fifo().then_some(mark.as_str());
        let message = Outgoing {
            body: &letter.body,
            group: fifo,
            deduplication_id: fifo.map(str::to_owned),
            ..Outgoing::default()
        };
        let sent = queue.send(&[message]).await?.pop().context("SQS did not answer")?;
        sent.map_err(|error| anyhow!("SQS refused the letter: {}", error.code))?;
        output::say(&format!(
            "Sent the letter of incident {id}. The depth alarm or the schedule should bring a sweep within 5 minutes."
        ));

        let hops = follow(&context, &given, id, self.timeout).await;
        let was_interrupted = context.watch.resume();
        let is_clean = clean_up(&context, &given, id).await?;
        let hops = hops?;
        if context.json {
            output::json(&json!({"incident": id, "hops": hops, "cleaned_up": is_clean}))?;
        } else {
            hops.iter().try_for_each(|hop| output::print(&hop.line()))?;
        }
        output::say(if is_clean {
            "Discarded the letter, which closes its ticket."
        } else {
            "The letter could not be reached; discard it later."
        });
        Ok(match hops.iter().any(Hop::is_awaited) {
            _ if was_interrupted => Exit::Interrupted,
            false if is_clean => Exit::Done,
            _ => Exit::Partial,
        })
    }
}

impl Hop {
    fn is_awaited(&self) -> bool {
        self.is_configured && self.seconds.is_none()
    }

    fn line(&self) -> String {
        match self.seconds {
            Some(seconds) => format!("{:8} after {seconds:.0} s", self.name),
            None if self.is_configured => {
                format!("{:8} NOT REACHED; see the log of the stack's function for it", self.name)
            }
            None => format!("{:8} not configured", self.name),
        }
    }
}

async fn follow(
    context: &Context,
    queue: &QueueRef,
    id: IncidentId,
    timeout: Duration,
) -> anyhow::Result<[Hop; 3]> {
    let (store, waiting, started) =
        (context.store()?, context.run.at_most(timeout), context.run.now());
    let mut hops =
        ["archive", "ticket", "chat"].map(|name| Hop { name, seconds: None, is_configured: true });
    while hops.iter().any(Hop::is_awaited)
        && !waiting.remaining().is_zero()
        && !context.watch.is_stopped()
    {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let Some(Ledger { counts, tickets, chat }) = store.ledger(queue.name()).await? else {
            continue;
        };
        let states = [
            (counts.incidents.contains_key(&id), true),
            (tickets.ticket(id).is_some(), counts.profile.ticket_queue_url.is_some()),
            (chat.incidents.contains_key(&id), counts.profile.chat_queue_url.is_some()),
        ];
        for (hop, (is_reached, is_configured)) in hops.iter_mut().zip(states) {
            hop.is_configured = is_configured || is_reached;
            hop.seconds = hop
                .seconds
                .or(is_reached.then(|| context.run.now().duration_since(started).as_secs_f64()));
        }
    }
    Ok(hops)
}

async fn clean_up(context: &Context, queue: &QueueRef, id: IncidentId) -> anyhow::Result<bool> {
    let mut filter = Filter::default();
    filter.incidents.push(id);
    let request = Request {
        by: context.person().await,
        filter,
        limit: Some(1),
        source: Source::Open,
        redrive: None,
    };
    let (sweeper, mut outcome) = (context.sweeper()?, Outcome::default());
    with_custody(context, queue, async |custody| {
        hold_all(context, custody).await?;
        let plan = handling::plan(&context.queues, custody, &request).await?;
        handling::execute(&sweeper, custody, &request, plan, (&mut outcome, &|_| {}), &context.run)
            .await
    })
    .await?;
    Ok(outcome.discarded == 1)
}
