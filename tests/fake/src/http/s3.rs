use std::{collections::HashMap, fmt::Write};

use bytes::Bytes;
use dlo_runtime::aws::AwsError;
use dlo_store::ETag;
use hyper::{
    header::{DATE, ETAG, HeaderName, LAST_MODIFIED},
    http::request::Parts,
};
use jiff::{Timestamp, fmt::rfc2822::DateTimePrinter};
use percent_encoding::percent_decode_str;

use super::reply::{Reply, reply};
use crate::{Condition, World, refusal};

pub fn refuse(error: &AwsError) -> Reply {
    let status = match error.code.as_str() {
        "NoSuchKey" | "NoSuchBucket" => 404,
        "ConditionalRequestConflict" => 409,
        "PreconditionFailed" => 412,
        "SlowDown" => 503,
        _ => 400,
    };
    reply(
        status,
        format!("<Error><Code>{}</Code><Message>{}</Message></Error>", error.code, error.message),
    )
}

pub fn act(world: &mut World, head: &Parts, body: Bytes) -> Result<Reply, AwsError> {
    let path = percent_decode_str(head.uri.path().trim_start_matches('/')).decode_utf8_lossy();
    let (bucket, key) = path.split_once('/').unwrap_or((&path, ""));
    let header = |name| head.headers.get(name).and_then(|it| it.to_str().ok());
    match (head.method.as_str(), key) {
        ("PUT", "") => world.create_bucket(bucket),
        ("PUT", _) => {
            let absent = header("if-none-match").map_or(Condition::None, |_| Condition::Absent);
            let etag = world.put(
                bucket,
                key,
                body,
                header("if-match").map_or(absent, Condition::Matches),
            )?;
            return Ok(tagged(Bytes::new(), &etag));
        }
        ("GET", "") => return list(world, bucket, head.uri.query().unwrap_or_default()),
        ("GET" | "HEAD", _) => {
            let now = world.now();
            let object = world.bucket(bucket)?.get(key).ok_or_else(|| refusal("NoSuchKey"))?;
            let mut reply = tagged(object.bytes.clone(), &object.etag);
            set_time(&mut reply, LAST_MODIFIED, object.written_at);
            set_time(&mut reply, DATE, now);
            return Ok(reply);
        }
        ("POST", "") => {
            let objects = world.bucket(bucket)?;
            for key in String::from_utf8_lossy(&body)
                .split("<Key>")
                .filter_map(|it| Some(it.split_once("</Key>")?.0))
            {
                objects.remove(key);
            }
            return Ok(reply(200, "<DeleteResult></DeleteResult>"));
        }
        _ => return Err(refusal("NotImplemented")),
    }
    Ok(reply(200, ""))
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

fn list(world: &mut World, bucket: &str, query: &str) -> Result<Reply, AwsError> {
    const PAGE_KEYS: usize = 1_000;
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let query: HashMap<_, _> =
        pairs.map(|(name, value)| (name, percent_decode_str(value).decode_utf8_lossy())).collect();
    let get = |name| query.get(name).map_or("", AsRef::as_ref);
    let mut names = world.list(bucket, get("prefix"), get("delimiter") == "/")?;
    names.retain(|name| name.as_str() > get("continuation-token"));

    let mut xml =
        format!("<ListBucketResult><IsTruncated>{}</IsTruncated>", names.len() > PAGE_KEYS);
    if names.len() > PAGE_KEYS {
        let _ =
            write!(xml, "<NextContinuationToken>{}</NextContinuationToken>", names[PAGE_KEYS - 1]);
    }
    for name in names.iter().take(PAGE_KEYS) {
        let (outer, inner) =
            if name.ends_with('/') { ("CommonPrefixes", "Prefix") } else { ("Contents", "Key") };
        let _ = write!(xml, "<{outer}><{inner}>{name}</{inner}></{outer}>");
    }
    Ok(reply(200, xml + "</ListBucketResult>"))
}
