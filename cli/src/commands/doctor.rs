use clap::Args;
use dlo_frontend::{columns, words};
use dlo_model::{QueueRef, human};
use dlo_operations::{
    doctor::{DeadLetterQueue, Examination, Finding, Ignored},
    placed,
};

use crate::{
    answers::{self, Answers},
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    output,
};

/// Audit queues and their tags, and check a stack's tracker, chat and pager. It posts nothing
///
/// The stack is that of --stack or --bucket, or else each one that watches the queue, or else every
/// one in the Region. To try settings before you deploy them, export DLO_TRACKER, DLO_CHAT or
/// DLO_PAGER_KEY with the variables that go with it.
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo doctor
  dlo doctor orders --json
  dlo doctor --ignore low --ignore 'no_dlq:scratch-*'")]
#[expect(clippy::doc_markdown, reason = "it is help text, where backticks would show")]
pub struct Doctor {
    /// A source queue or a dead-letter queue [default: every queue in the Region]
    #[arg(value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// Leave out findings of this code or severity; after a colon, only in those queues
    #[arg(long, value_name = "CODE[:QUEUE]", value_delimiter = ',', value_parser = expect::<Ignored>)]
    ignore: Vec<Ignored>,
}

impl Doctor {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let queue = self.queue.as_ref();
        let examine =
            async |context: Context| context.connection.examine(queue, context.deadline).await;
        let Answers { found, failures } = answers::from_each_place(&global, queue, examine).await?;
        let mut examination = Examination::combine(found);
        examination.ignore(&self.ignore);
        for why in &examination.not_checked {
            output::say(&format!("warning: not checked: {why}"));
        }
        examination.not_checked.extend(failures);
        if global.json {
            output::json(&examination)?;
        } else {
            print(&examination)?;
        }
        examination.notes.iter().for_each(|note| output::say(note));
        let problems = examination.problems();
        let ignored =
            (examination.ignored > 0).then(|| format!(", and {} ignored", examination.ignored));
        output::say(&format!(
            "{}{}.",
            human::count(problems as u64, "finding"),
            ignored.unwrap_or_default()
        ));
        Ok(if problems == 0 && examination.not_checked.is_empty() {
            Exit::Done
        } else {
            Exit::Partial
        })
    }
}

fn print(examination: &Examination) -> anyhow::Result<()> {
    if !examination.dead_letter_queues.is_empty() {
        let rows = examination.dead_letter_queues.iter().map(row);
        let table = columns::lay_out(["DEAD-LETTER QUEUE", "WATCHED BY"], rows, |_| false);
        output::print(&format!("{table}\n\n"))?;
    }
    for Finding { place, queue, code, severity, problem, fix } in &examination.findings {
        let queue = placed(place.as_deref(), queue);
        output::print(&format!("{severity:6}  {queue}: {problem} [{code}]\n        Fix: {fix}"))?;
    }
    examination
        .services
        .iter()
        .try_for_each(|checkup| output::print(&words::doctor::checkup(checkup)))
}

fn row(DeadLetterQueue { place, queue, watched_by }: &DeadLetterQueue) -> [String; 2] {
    let watchers = words::doctor::watchers(watched_by.as_deref());
    [placed(place.as_deref(), queue), watchers]
}
