//! Reporting the error that ends a command.

use dlo_frontend::failure::{describe, is_usage, redrive_error};
use dlo_redrive::RedriveError;

use crate::{
    exit::{Exit, Refusal},
    output,
};

pub fn report(error: &anyhow::Error, json: bool) -> Exit {
    let line = describe(error);
    output::say_error(&line);
    if json {
        // The error is already on stderr, so a failure to repeat it here loses nothing.
        let _ = output::json(&serde_json::json!({"error": line}));
    }
    exit_of(error)
}

fn exit_of(error: &anyhow::Error) -> Exit {
    if let Some(Refusal(exit, _)) = error.downcast_ref() {
        return *exit;
    }
    match redrive_error(error) {
        _ if is_usage(error) => Exit::Usage,
        Some(RedriveError::JobIsRunning { .. }) => Exit::Partial,
        Some(RedriveError::Interrupted) => Exit::Interrupted,
        _ => Exit::Failed,
    }
}
