use std::fmt::Write;

use bytes::Bytes;
use dlo_runtime::aws::AwsError;
use dlo_store::ETag;
use hyper::{
    header::{DATE, ETAG, HeaderName, LAST_MODIFIED},
    http::request::Parts,
};
use jiff::{Timestamp, fmt::rfc2822::DateTimePrinter};
use percent_encoding::percent_decode_str;

use super::{
    reply::{Reply, reply},
    s3_listing::{self, Query},
};
use crate::{Bucket, Condition, World, refusal};

pub fn refuse(error: &AwsError) -> Reply {
    let status = match error.code.as_str() {
        "NoSuchKey" | "NoSuchBucket" | "NoSuchVersion" => 404,
        "MethodNotAllowed" => 405,
        "ConditionalRequestConflict" => 409,
        "PreconditionFailed" => 412,
        "SlowDown" => 503,
        _ => 400,
    };
    reply(status, format!("<Error>{}</Error>", code_and_message(error)))
}

pub fn act(world: &mut World, head: &Parts, body: Bytes) -> Result<Reply, AwsError> {
    let path = percent_decode_str(head.uri.path().trim_start_matches('/')).decode_utf8_lossy();
    let (bucket, key) = path.split_once('/').unwrap_or((&path, ""));
    let query = Query::parse(head.uri.query().unwrap_or_default());
    let header = |name| head.headers.get(name).and_then(|it| it.to_str().ok());
    let status_is = |wanted| element(&String::from_utf8_lossy(&body), "Status") == Some(wanted);
    match (head.method.as_str(), key) {
        ("PUT", "") if query.get("versioning").is_some() => {
            world.bucket(bucket)?.is_versioned = status_is("Enabled");
        }
        ("PUT", "") => world.create_bucket(bucket),
        ("PUT", _) if query.get("legal-hold").is_some() => {
            let version = world.bucket(bucket)?.version(key, query.get("versionId"));
            version.ok_or_else(|| refusal("NoSuchKey"))?.has_legal_hold = status_is("ON");
        }
        ("PUT", _) => {
            let absent = header("if-none-match").map_or(Condition::None, |_| Condition::Absent);
            let condition = header("if-match").map_or(absent, Condition::Matches);
            return Ok(tagged(Bytes::new(), &world.put(bucket, key, body, condition)?));
        }
        ("GET", "") if query.get("versions").is_some() => {
            return Ok(s3_listing::versions(world.bucket(bucket)?, &query));
        }
        ("GET", "") => return s3_listing::objects(world, bucket, &query),
        ("GET" | "HEAD", _) => {
            let now = world.now();
            return get(world.bucket(bucket)?, key, query.get("versionId"), now);
        }
        ("POST", "") => return Ok(delete(world.bucket(bucket)?, &String::from_utf8_lossy(&body))),
        _ => return Err(refusal("NotImplemented")),
    }
    Ok(reply(200, ""))
}

fn get(
    bucket: &mut Bucket,
    key: &str,
    id: Option<&str>,
    now: Timestamp,
) -> Result<Reply, AwsError> {
    let object = match (bucket.version(key, id).map(|version| &version.object), id) {
        (Some(Some(object)), _) => object,
        (_, None) => return Err(refusal("NoSuchKey")),
        (None, Some(_)) => return Err(refusal("NoSuchVersion")),
        (Some(None), Some(_)) => return Err(refusal("MethodNotAllowed")),
    };
    let mut reply = tagged(object.bytes.clone(), &object.etag);
    set_time(&mut reply, LAST_MODIFIED, object.written_at);
    set_time(&mut reply, DATE, now);
    Ok(reply)
}

/// As in S3, the call succeeds whatever becomes of each object.
fn delete(bucket: &mut Bucket, request: &str) -> Reply {
    let mut xml = "<DeleteResult>".to_owned();
    for object in request.split("<Object>") {
        match (element(object, "Key"), element(object, "VersionId")) {
            (Some(key), None) => bucket.delete(key),
            (Some(key), Some(id)) => {
                if let Err(error) = bucket.delete_version(key, id) {
                    let _ =
                        write!(xml, "<Error><Key>{key}</Key>{}</Error>", code_and_message(&error));
                }
            }
            (None, _) => {}
        }
    }
    reply(200, xml + "</DeleteResult>")
}

fn element<'x>(xml: &'x str, name: &str) -> Option<&'x str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split_once('<')?.0)
}

fn code_and_message(error: &AwsError) -> String {
    format!("<Code>{}</Code><Message>{}</Message>", error.code, error.message)
}

fn tagged(body: Bytes, ETag(etag): &ETag) -> Reply {
    let mut reply = reply(200, body);
    reply.headers_mut().extend(etag.parse().ok().map(|etag| (ETAG, etag)));
    reply
}

fn set_time(reply: &mut Reply, header: HeaderName, time: Timestamp) {
    let text = DateTimePrinter::new().timestamp_to_rfc9110_string(&time).unwrap_or_default();
    reply.headers_mut().extend(text.parse().ok().map(|value| (header, value)));
}
