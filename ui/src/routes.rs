//! Every address. Only a POST changes anything, or carries a letter's text.

use std::sync::Arc;

use axum::{
    Router,
    extract::{DefaultBodyLimit, State},
    http::{StatusCode, header::CONTENT_TYPE},
    middleware::{from_fn_with_state, map_response_with_state},
    response::{IntoResponse, Response},
    routing::{get, post},
};

use crate::{
    Access,
    app::App,
    assets,
    gate::{self, Gate},
    pages::{
        doctor, download, edit, incident, job, jobs, letter, letters, mute, overview, peek, plan,
        queue, report, trace,
    },
    problem::Problem,
};

/// A body of 1 MiB can grow sixfold in a form.
const FORM_MAX_BYTES: usize = 8 << 20;
const QUEUE: &str = "/queues/{place}/{queue}";

pub fn all(app: Arc<App>, gate: Arc<Gate>) -> Router {
    let routes = match app.options.access {
        Access::Full => views().merge(actions()),
        Access::ReadOnly => views(),
    };
    (routes.with_state(app.clone()).merge(assets::routes()))
        .layer(DefaultBodyLimit::max(FORM_MAX_BYTES))
        .layer(map_response_with_state(app, after_failure))
        .layer(from_fn_with_state(gate, gate::guard))
}

fn views() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(overview::show))
        .route("/jobs", get(jobs::show))
        .route("/report", get(report::show))
        .route("/report.csv", get(report::csv))
        .route("/doctor", get(doctor::show))
        .route("/trace", get(trace::show).post(trace::search))
        .route("/peeks", post(peek::begin))
        .route(QUEUE, get(queue::show))
        .route(&format!("{QUEUE}/peek"), get(peek::show))
        .route(&format!("{QUEUE}/incidents/{{id}}"), get(incident::show))
        .route(&format!("{QUEUE}/incidents/{{id}}/timeline"), get(report::timeline))
        .route(&format!("{QUEUE}/letters"), get(letters::show).post(letters::search))
        .route(&format!("{QUEUE}/letters/{{id}}"), get(letter::show))
        .route(&format!("{QUEUE}/letters/{{id}}/download/{{part}}"), get(download::send))
        .route(&format!("{QUEUE}/jobs/{{id}}"), get(job::show))
}

fn actions() -> Router<Arc<App>> {
    Router::new()
        .route(&format!("{QUEUE}/incidents/{{id}}/mute"), get(mute::ask).post(mute::mute))
        .route(&format!("{QUEUE}/incidents/{{id}}/unmute"), post(mute::unmute))
        .route(&format!("{QUEUE}/letters/{{id}}/edit"), get(edit::show).post(edit::plan))
        .route(&format!("{QUEUE}/jobs/{{id}}/go-on"), post(job::go_on))
        .route(&format!("{QUEUE}/jobs/{{id}}/stop"), get(job::ask_to_stop).post(job::stop))
        .route(&format!("{QUEUE}/jobs/{{id}}/continue"), post(job::plan_the_rest))
        .route(&format!("{QUEUE}/plans"), post(plan::make))
        .route("/plans/{id}", get(plan::show))
        .route("/plans/{id}/approve", post(plan::approve))
        .route("/plans/{id}/decline", post(plan::decline))
}

async fn after_failure(State(app): State<Arc<App>>, response: Response) -> Response {
    let status = response.status();
    // The person may now log in again, and a reload must then use the new credentials.
    if status == StatusCode::BAD_GATEWAY {
        app.connections.forget_all();
    }
    let content_type = response.headers().get(CONTENT_TYPE);
    if !status.is_client_error()
        || content_type.is_some_and(|it| it.as_bytes().starts_with(b"text/html"))
    {
        return response;
    }
    // The framework has refused the request, with a bare line of text or with nothing.
    let why = match status {
        StatusCode::NOT_FOUND if app.options.access == Access::ReadOnly => {
            "There is no page here. Actions are off, because `dlo ui` was started with `--read-only`."
        }
        StatusCode::NOT_FOUND => "There is no page at this address.",
        StatusCode::METHOD_NOT_ALLOWED => "This address is for a button, and not for a visit.",
        StatusCode::PAYLOAD_TOO_LARGE => "The form is over 8 MiB. SQS takes 1 MiB in a message.",
        _ => "The address or the form is not one that these pages make.",
    };
    Problem::new(status, "Nothing to show", why).into_response()
}
