use clap::{Args, ValueEnum};
use dlo_frontend::{
    Page, begin,
    input::when::{self, When},
    words,
};
use dlo_model::QueueRef;

use crate::{
    answers::{self, Answers},
    arguments::{Global, expect},
    context::Context,
    exit::{Exit, usage},
    output,
};

/// Report on a period for each queue and owner, or write one incident's timeline
///
/// Letters count by when they were sent, as in `dlo letters --since`. It reads no letter.
#[derive(Args)]
#[command(after_help = "\
Examples:
  dlo report
  dlo report --since 2026-03-01 --until 2026-03-31 --format csv > march.csv
  dlo report --incident 3fa9 --format markdown")]
pub struct Report {
    /// Only this queue's
    #[arg(long, value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
    /// The start of the period: `30d`, a date or a timestamp, in UTC. By default a week before its end
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Its end; a date includes that day. By default now
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
    /// Write this incident's timeline, for a post-mortem
    #[arg(long, value_name = "ID", conflicts_with_all = ["since", "until"])]
    incident: Option<String>,
    /// By default a table
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Table,
    #[value(alias = "md")]
    Markdown,
    Csv,
    Json,
}

impl Report {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let format = match (self.format, global.json) {
            (None | Some(Format::Json), true) => Format::Json,
            (Some(_), true) => return Err(usage("--json is --format json; give only one format")),
            (format, false) => format.unwrap_or(Format::Table),
        };
        let only = self.queue.as_ref();
        if let Some(incident) = &self.incident {
            let context = Context::new(global, only).await?;
            let viewer = context.viewer().await?;
            let timeline = viewer.timeline(incident, only, context.renderer()).await?;
            print(format, &timeline, &words::timeline::page(&timeline))?;
            return Ok(Exit::Done);
        }
        let period = when::period(self.since, self.until, begin().now())?;
        let read = async |context: Context| {
            let viewer = context.viewer().await?;
            Ok(viewer.report(only, period, context.renderer()).await?)
        };
        let Answers { found, failures } = answers::from_each_place(&global, only, read).await?;
        let mut report = dlo_operations::Report::combine(period, found);
        report.gaps.extend(failures);
        print(format, &report, &words::report::page(&report))?;
        // The other formats have these in their text.
        if format == Format::Csv {
            words::report::notes(&report).iter().for_each(|note| output::say(note));
        }
        Ok(if report.gaps.is_empty() { Exit::Done } else { Exit::Partial })
    }
}

fn print(format: Format, value: &impl serde::Serialize, page: &Page) -> anyhow::Result<()> {
    match format {
        Format::Table => output::print(&page.plain()),
        Format::Markdown => output::print(&page.markdown()),
        Format::Csv => output::print(&page.data.csv()?),
        Format::Json => output::json(value),
    }
}
