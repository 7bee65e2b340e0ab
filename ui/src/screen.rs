//! A page in its frame: the navigation, the title and how it refreshes.

use askama::Template;
use axum::{
    http::StatusCode,
    response::{Html, IntoResponse, Response},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Overview,
    Trace,
    Jobs,
    Report,
    Doctor,
    /// A page that is below one of those, or in none.
    Other,
}

const NAVIGATION: [(Section, &str, &str); 5] = [
    (Section::Overview, "/", "Overview"),
    (Section::Trace, "/trace", "Find a letter"),
    (Section::Jobs, "/jobs", "Jobs"),
    (Section::Report, "/report", "Report"),
    (Section::Doctor, "/doctor", "Doctor"),
];

pub struct Screen {
    /// A browser keeps it in its history, so it holds nothing from a letter.
    title: String,
    section: Section,
    content: askama::Result<String>,
    refresh_seconds: Option<u32>,
    status: StatusCode,
}

#[derive(Template)]
#[template(path = "layout.html")]
struct Layout<'a> {
    title: &'a str,
    section: Section,
    /// What a template has rendered, and so has escaped already.
    content: &'a str,
    refresh_seconds: Option<u32>,
}

impl Screen {
    pub fn new(title: impl Into<String>, content: &impl Template) -> Self {
        Self {
            title: title.into(),
            section: Section::Other,
            content: content.render(),
            refresh_seconds: None,
            status: StatusCode::OK,
        }
    }

    pub fn in_section(self, section: Section) -> Self {
        Self { section, ..self }
    }

    pub fn refreshing(self, refresh_seconds: Option<u32>) -> Self {
        Self { refresh_seconds, ..self }
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

impl IntoResponse for Screen {
    fn into_response(self) -> Response {
        let Self { title, section, content, refresh_seconds, status } = self;
        let page = content.and_then(|content| {
            Layout { title: &title, section, content: &content, refresh_seconds }.render()
        });
        match page {
            Ok(page) => (status, Html(page)).into_response(),
            Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
        }
    }
}
