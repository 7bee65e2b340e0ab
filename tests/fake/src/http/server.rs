//! Counts each request, strikes it with faults and passes it to its service.

use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::{
    Method, Request, body::Incoming, http::request::Parts, server::conn::http1, service::service_fn,
};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use super::{
    control, lambda, logs,
    reply::{Reply, reply},
    s3, sqs,
    turns::Turns,
};
use crate::{Cloud, refusal};

pub async fn serve(listener: TcpListener, cloud: Cloud) -> std::io::Result<()> {
    let turns = Arc::new(Turns::default());
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let (cloud, turns) = (cloud.clone(), turns.clone());
        let service = service_fn(move |request| answer(cloud.clone(), turns.clone(), request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

/// An error drops the connection.
async fn answer(
    cloud: Cloud,
    turns: Arc<Turns>,
    request: Request<Incoming>,
) -> Result<Reply, Box<dyn std::error::Error + Send + Sync>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    if let Some(command) = head.uri.path().strip_prefix("/_fake/") {
        return Ok(reply(200, control::act(&mut cloud.world(), command, &body)?.to_string()));
    }
    if let Some(path) = head.uri.path().strip_prefix(lambda::PREFIX) {
        let query = head.uri.query().unwrap_or_default();
        return Ok(lambda::answer(&mut cloud.world().logs, path, query));
    }
    let target = head.headers.get("x-amz-target").and_then(|it| it.to_str().ok());
    if let Some(operation) = target.and_then(|it| it.strip_prefix("Logs_20140328.")) {
        return Ok(logs::answer(&cloud, operation, &body).await);
    }
    let target = target.and_then(|it| it.strip_prefix("AmazonSQS."));
    let (latency, is_throttled, is_lost) = {
        let mut world = cloud.world();
        *world
            .requests
            .entry(target.map_or_else(|| s3_operation(&head), str::to_owned))
            .or_default() += 1;
        (world.latency(), world.strikes(|it| it.throttle), world.strikes(|it| it.lost_reply))
    };
    let limit = cloud.world().faults.requests_at_once;
    let _turn = turns.take(limit).await;
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let reply = match target {
        Some(_) if is_throttled => sqs::refuse(&refusal("RequestThrottled")),
        Some(operation) => sqs::act(&cloud, operation, &head, &body)
            .await
            .unwrap_or_else(|error| sqs::refuse(&error)),
        None if is_throttled => s3::refuse(&refusal("SlowDown")),
        None => s3::act(&mut cloud.world(), &head, body).unwrap_or_else(|error| s3::refuse(&error)),
    };
    if is_lost { Err("the reply is lost".into()) } else { Ok(reply) }
}

/// A listing is a GET too, and costs twelve times as much.
fn s3_operation(head: &Parts) -> String {
    let is_of_bucket = !head.uri.path().trim_matches('/').contains('/');
    if head.method == Method::GET && is_of_bucket {
        "S3 LIST".to_owned()
    } else {
        format!("S3 {}", head.method)
    }
}
