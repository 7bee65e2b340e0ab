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
}

impl<E: Into<anyhow::Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        let error = error.into();
        let (status, heading) = if failure::is_usage(&error) {
            (StatusCode::BAD_REQUEST, "Something must be changed")
        } else if failure::is_unknown(&error) {
            (StatusCode::NOT_FOUND, "Nothing to show")
        } else {
            (StatusCode::BAD_GATEWAY, "That did not work")
        };
        Self::new(status, heading, failure::describe(&error))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        Screen::new(self.heading, &self).with_status(self.status).into_response()
    }
}
