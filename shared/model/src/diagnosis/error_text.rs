//! The words of an error, without its stack frames. Fingerprints are made of them.

/// The lines that are not stack frames.
pub(super) fn message_lines(error: &str) -> impl Iterator<Item = &str> {
    let mut in_python_frame = false;
    error.split(['\n', '\r']).filter_map(move |line| {
        let text = line.trim();
        in_python_frame = text.starts_with("File \"")
            || (in_python_frame && line.starts_with(char::is_whitespace));
        let is_frame = ["at ", "... ", "--- End", "Traceback (most", "Stack trace:", "#", "from /"]
            .iter()
            .any(|start| text.starts_with(start));
        (!text.is_empty() && !is_frame && !in_python_frame).then_some(text)
    })
}
