//! The root cause of an error that wraps others.

use super::error_text::message_lines;

/// What Java, Rust and Node put at the start of a line, before a wrapped error.
const LINE_MARKS: [&str; 3] = ["Caused by:", "caused by:", "[cause]:"];
/// What .NET and Spring put before a wrapped error, anywhere in a line.
const INLINE_MARKS: [&str; 2] = ["---> ", "nested exception is "];

/// The line of the innermost error, if it comes after a wrapper. Python and PHP print it first.
pub fn root_cause(error: &str) -> Option<&str> {
    let mut root = None;
    let mut is_in_list = false;
    for line in message_lines(error).take_while(|line| *line != "Stack backtrace:") {
        let marked = LINE_MARKS.iter().find_map(|mark| line.strip_prefix(mark)).map(str::trim);
        let inline = INLINE_MARKS.iter().find_map(|mark| Some(line.rsplit_once(mark)?.1));
        if marked == Some("") {
            // Rust lists the causes below the mark, and numbers them if there are several.
            is_in_list = true;
        } else if is_in_list {
            let numbered = line.split_once(": ").filter(|(it, _)| it.parse::<u8>().is_ok());
            root = Some(numbered.map_or(line, |(_, cause)| cause));
            is_in_list = numbered.is_some();
        } else {
            root = inline.or(marked).or(root);
        }
    }
    root
}
