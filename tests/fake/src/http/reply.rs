use bytes::Bytes;
use http_body_util::Full;
use hyper::Response;

pub type Reply = Response<Full<Bytes>>;

pub fn reply(status: u16, body: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(body.into()));
    *reply.status_mut() = status.try_into().unwrap_or_default();
    reply
}
