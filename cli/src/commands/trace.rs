use clap::Args;
use dlo_frontend::words;
use dlo_model::QueueRef;
use dlo_operations::{
    Phrase,
    trace::{self, Coverage},
};

use crate::{
    answers::{self, Answers},
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    output, progress,
};

/// Tell what happened to the letters that have a message id, or some text
///
/// It searches the archive of every queue, whatever the letter case, and also inside base64, gzip
/// and JSON's escapes. It prints none of a letter's values.
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo trace ord-4711
  dlo trace ana@example.org --queue orders-dlq
  dlo trace 0f5c1d2e-7b3a-4c11-9e42-5a6b7c8d9e0f")]
pub struct Trace {
    /// A message id, or any text in a payload. It is not a regular expression
    text: Phrase,
    /// Search only this queue
    #[arg(long, value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// Tell of so many of the newest matches, and count the others
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

impl Trace {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let only = self.queue.as_ref();
        let search = async |context: Context| {
            let viewer = context.viewer().await?;
            let observer = progress::observer(context.progress.clone());
            Ok(viewer.trace(&self.text, only, self.limit, context.renderer(), &observer).await?)
        };
        let Answers { found, failures } = answers::from_each_place(&global, only, search).await?;
        let trace = trace::Trace::combine(found);
        if global.json {
            output::json(&trace)?;
        } else {
            output::print(&words::trace::describe(&trace))?;
        }
        for gap in trace.searched.iter().flat_map(words::trace::gaps) {
            output::say(&format!("warning: {gap}"));
        }
        let is_damaged = trace.searched.iter().any(|queue| !queue.problems.is_empty());
        let found_none = trace.letters.is_empty() && trace.more == 0;
        let is_in_doubt = found_none && trace.searched.iter().any(Coverage::has_gaps);
        Ok(if is_damaged || is_in_doubt || !failures.is_empty() {
            Exit::Partial
        } else {
            Exit::Done
        })
    }
}
