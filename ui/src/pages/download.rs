//! A letter, or a part of it, as a file.

use axum::{
    extract::Path,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use axum_extra::extract::Query;
use dlo_model::diagnosis::{Contents, Payload};
use serde::Deserialize;

use super::letter::Params;
use crate::{address::encode, problem::Problem, source::Source, views::readable_json};

#[derive(Deserialize)]
pub struct Wanted {
    id: String,
    part: Part,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Payload,
    Body,
    /// A line that `dlo redrive --file` takes.
    Letter,
}

pub async fn send(
    source: Source,
    Path(Wanted { id, part }): Path<Wanted>,
    Query(params): Query<Params>,
) -> Result<Response, Problem> {
    let (entry, record) = params.find_record(&source, &id).await?;
    let (ending, bytes) = match part {
        Part::Letter => ("jsonl", format!("{}\n", serde_json::to_string(&record)?).into_bytes()),
        Part::Body => ("body.txt", record.body.into_owned().into_bytes()),
        Part::Payload => match Contents::of(&record.letter()).payload {
            Payload::Json(json) => ("payload.json", readable_json(&json).into_bytes()),
            Payload::Text(text) => ("payload.txt", text.into_bytes()),
            Payload::Binary(bytes) => ("payload.bin", bytes),
            Payload::Unopened => ("body.txt", record.body.into_owned().into_bytes()),
        },
    };
    Ok(file(&format!("{}.{ending}", encode(&entry.message_id)), bytes))
}

/// Whatever it holds, a browser saves it and never shows it.
pub fn file(name: &str, bytes: Vec<u8>) -> Response {
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
    ];
    (headers, bytes).into_response()
}
