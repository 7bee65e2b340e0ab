//! The extended clients' pointer to a large payload in S3.

use serde_json::Value;

use super::Inside;
use crate::diagnosis::{Clue, Form, findings::Findings};

const CLASSES: [&str; 2] = [
    "software.amazon.payloadoffloading.PayloadS3Pointer",
    "com.amazon.sqs.javamessaging.MessageS3Pointer",
];

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    CLASSES.contains(&json[0].as_str()?).then(|| {
        let field = |name| json[1][name].as_str().unwrap_or_default().to_owned();
        found.s3_pointer = Some((field("s3BucketName"), field("s3Key")));
        found.clue(Clue::PayloadInS3);
        Inside::Unreadable(Form::Elsewhere)
    })
}
