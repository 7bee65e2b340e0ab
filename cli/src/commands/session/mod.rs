//! What the commands that change a queue share: taking their turn, and asking before they act.

mod turn;
mod wording;

use clap::Args;
use dlo_model::QueueRef;
use dlo_runtime::Run;
use dlo_sweep::Custody;
use serde_json::{Value, json};

pub use turn::{hold_all, with_custody};
pub use wording::{caveats, extent, length};

use crate::{
    context::Context,
    exit::{self, Exit},
    filter::FilterArgs,
    handling::{self, Outcome, Plan, Progress, Request},
    output,
};

#[derive(Args, Clone, Copy)]
pub struct Consent {
    /// Show the plan, and send and delete nothing. New letters are still archived
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    pub yes: bool,
}

/// A redrive or a discard, from its plan to its exit status.
pub struct Session<'a> {
    pub context: &'a Context,
    pub queue: &'a QueueRef,
    pub request: Request,
    pub consent: Consent,
}

/// How the first turn with the queue ended.
enum Planned {
    Shown(Plan),
    CarriedOut(anyhow::Result<()>),
}

impl Session<'_> {
    /// Plans, shows the plan, asks, and carries it out.
    pub async fn run(
        mut self,
        filter: FilterArgs,
        describe: impl Fn(&Plan, &Request, &Custody) -> String,
    ) -> anyhow::Result<Exit> {
        let (context, Consent { dry_run, yes }) = (self.context, self.consent);
        let (mut shown, mut outcome) = (Value::Null, Outcome::default());
        context.stop_on_interrupt();
        let planned = with_custody(context, self.queue, async |custody| {
            hold_all(context, custody).await?;
            self.request.filter = filter.resolve(&[&custody.tally.counts], context.run.now())?;
            let plan = handling::plan(&context.queues, custody, &self.request).await?;
            shown = wording::plan_json(&plan, &self.request);
            let text = describe(&plan, &self.request, custody);
            if dry_run && !context.json {
                output::print(&text)?;
            } else {
                output::say(&text);
            }
            if dry_run || (!yes && plan.letters() > 0) {
                return Ok(Planned::Shown(plan));
            }
            Ok(Planned::CarriedOut(self.execute(custody, plan, &mut outcome).await))
        });
        let result = match planned.await? {
            Planned::CarriedOut(result) => result,
            Planned::Shown(_) if dry_run => Ok(()),
            Planned::Shown(plan) => {
                output::ask("Go ahead?")?;
                self.execute_approved(&plan, &mut outcome).await
            }
        };
        self.report(&shown, &outcome, result.err().as_ref())
    }

    /// The queue is not held while a person thinks, so it is looked at again afterwards.
    async fn execute_approved(&self, approved: &Plan, outcome: &mut Outcome) -> anyhow::Result<()> {
        let unlimited = Request { limit: None, ..self.request.clone() };
        with_custody(self.context, self.queue, async |custody| {
            hold_all(self.context, custody).await?;
            let mut plan = handling::plan(&self.context.queues, custody, &unlimited).await?;
            plan.confine_to(approved);
            self.execute(custody, plan, outcome).await
        })
        .await
    }

    async fn execute(
        &self,
        custody: &mut Custody,
        plan: Plan,
        outcome: &mut Outcome,
    ) -> anyhow::Result<()> {
        let bar = output::bar(plan.letters());
        let say = |text: &str| bar.suspend(|| output::say(text));
        let progress = |progress| match progress {
            Progress::Handled(letters) => bar.inc(letters),
            Progress::CanarySent { wait } => {
                let wait = length(wait);
                say(&format!("The canary is sent. Watching for {wait} in case it comes back."));
            }
            Progress::CanaryPassed => {
                say("The canary did not come back.");
                bar.reset_eta();
            }
        };
        let (sweeper, run) = (self.context.sweeper()?, Run::begin(self.context.run.remaining()));
        let done =
            handling::execute(&sweeper, custody, &self.request, plan, (outcome, &progress), &run)
                .await;
        bar.finish_and_clear();
        done
    }

    fn report(
        &self,
        plan: &Value,
        outcome: &Outcome,
        error: Option<&anyhow::Error>,
    ) -> anyhow::Result<Exit> {
        let error = error.map(exit::describe);
        let done = (!self.consent.dry_run).then_some(outcome);
        if self.context.json {
            let queue = self.queue.name();
            output::json(&json!({"queue": queue, "plan": plan, "outcome": done, "error": error}))?;
        } else if let Some(outcome) = done {
            output::print(&wording::summary(outcome, self.request.redrive.is_some()))?;
        }
        let Some(error) = error else { return Ok(wording::exit_of(outcome)) };
        output::say_error(&error);
        Ok(Exit::Failed)
    }
}
