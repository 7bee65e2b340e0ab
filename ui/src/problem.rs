//! An error as a page, with the cause and the fix that the terminal would give.

use askama::Template;
use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use dlo_frontend::failure;

use crate::{screen::Screen, views::Prose};

#[derive(Template)]
#[template(path = "problem.html")]
pub struct Problem {
    status: StatusCode,
    heading: &'static str,
    why: Prose,
}

impl Problem {
    pub fn new(status: StatusCode, heading: &'static str, why: impl AsRef<str>) -> Self {
        Self { status, heading, why: Prose::new(why.as_ref()) }
    }

    pub fn not_found(why: impl AsRef<str>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "Nothing to show", why)
    }

    /// AWS, or the way to it, has failed. The server then connects afresh for the next request.
    pub fn failed(why: impl AsRef<str>) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, "That did not work", why)
    }
}

impl<E: Into<anyhow::Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        let error = error.into();
        let why = failure::describe(&error);
        if failure::is_usage(&error) {
            Self::new(StatusCode::BAD_REQUEST, "Something must be changed", why)
        } else if failure::is_unknown(&error) {
            Self::not_found(why)
        } else {
            Self::failed(why)
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        Screen::new(self.heading, &self).with_status(self.status).into_response()
    }
}
