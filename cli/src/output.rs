//! Data goes to stdout and everything else to stderr. No control character reaches either raw.

use std::{
    io::{self, IsTerminal, Write},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use anstyle::{AnsiColor, Style};
use dlo_frontend::words::inert;
use dlo_model::document::{Block, Document, Markup};

use crate::exit::{Exit, Refusal};

const BOLD: Style = Style::new().bold();
const CODE: Style = AnsiColor::Cyan.on_default();
const ERROR: Style = AnsiColor::Red.on_default().bold();

static IS_STDOUT_CLOSED: AtomicBool = AtomicBool::new(false);

/// Standard output that drops what nobody reads any more, so that a command still finishes its work
/// and exits with its own status.
pub struct Stdout;

impl Stdout {
    /// For a command whose only work is to print, and which can therefore stop.
    pub fn is_closed() -> bool {
        IS_STDOUT_CLOSED.load(Relaxed)
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(io::stdout().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(io::stdout().flush())
    }
}

fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            IS_STDOUT_CLOSED.store(true, Relaxed);
            Ok(())
        }
        written => written,
    }
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    write_json(&mut Stdout, value)
}

pub fn write_json(out: &mut impl Write, value: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(writeln!(out, "{}", inert(&serde_json::to_string(value)?))?)
}

pub fn print(text: &str) -> anyhow::Result<()> {
    Ok(writeln!(Stdout, "{}", inert_lines(text))?)
}

pub fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", inert_lines(text));
}

pub fn say_error(line: &str) {
    let _ = writeln!(anstream::stderr(), "{ERROR}error:{ERROR:#} {}", inert_lines(line));
}

fn inert_lines(text: &str) -> String {
    text.lines().map(inert).collect::<Vec<_>>().join("\n")
}

/// A document holds only masked text, which has no control characters.
pub fn document(document: &Document) -> anyhow::Result<()> {
    let title = Terminal::strong(document.title.as_str());
    let blocks: Vec<_> = document.blocks.iter().map(|it: &Block| Terminal::block(it)).collect();
    Ok(unless_closed(writeln!(anstream::stdout(), "{title}\n\n{}", blocks.join("\n\n")))?)
}

struct Terminal;

impl Markup for Terminal {
    const BULLET: &str = "  ";

    fn text(text: &str) -> String {
        text.to_owned()
    }

    fn strong(text: &str) -> String {
        format!("{BOLD}{text}{BOLD:#}")
    }

    fn code(text: &str) -> String {
        format!("{CODE}{text}{CODE:#}")
    }

    /// The console's addresses are too long to read, and others are the point.
    fn link(text: &str, url: &str) -> String {
        if url.starts_with("https://console.") { text.to_owned() } else { format!("{text} {url}") }
    }

    fn code_block(text: &str) -> String {
        text.lines().map(|line| format!("  {}", Self::code(line))).collect::<Vec<_>>().join("\n")
    }
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Fails at once if there will be nobody to ask.
pub fn require_consent(yes: bool) -> anyhow::Result<()> {
    if yes || can_ask() {
        return Ok(());
    }
    let message = "there is no terminal to ask on; see the plan with --dry-run, then pass --yes";
    Err(Refusal(Exit::Unconfirmed, message.to_owned()).into())
}

pub fn ask(question: &str) -> anyhow::Result<()> {
    match dialoguer::Confirm::new()
        .with_prompt(question)
        .default(false)
        .wait_for_newline(true)
        .interact()
    {
        Ok(true) => Ok(()),
        _ => Err(Refusal(
            Exit::Unconfirmed,
            "not confirmed, so nothing was sent or deleted".to_owned(),
        )
        .into()),
    }
}
