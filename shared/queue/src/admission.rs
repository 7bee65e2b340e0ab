//! A bound on the memory of replies to `ReceiveMessage`.
//!
//! Nobody knows how large letters are before asking for them, so each of 64 receives can bring
//! 10 MiB at once. A large reply therefore waits in its socket until there is room for it, and keeps
//! that room until the caller takes its letters. The caller must poll all its receives together: one
//! that it awaits alone may be waiting for the room that the others hold.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use aws_sdk_sqs::{
    config::{
        ConfigBag, Intercept, RuntimeComponents,
        interceptors::BeforeDeserializationInterceptorContextMut, timeout::TimeoutConfig,
    },
    error::BoxError,
};
use aws_smithy_types::body::SdkBody;
use futures::{TryStreamExt, stream};
use http_body_util::{BodyExt, BodyStream, StreamBody};
use tokio::sync::{Semaphore, SemaphorePermit};

/// Two replies of the largest letters. While it is parsed, a reply takes up to three times its size.
const ROOM_BYTES: u32 = 24 << 20;
/// Ten letters of 1 MiB, which is assumed of a reply that does not give its length.
const FULL_REPLY_BYTES: u32 = 10 << 20;
/// Replies this small add up to little, however many there are.
const EXEMPT_MAX_BYTES: u32 = 64 << 10;
/// Both timeouts are generous, because they also run while the thread is busy with earlier replies.
const FIRST_BYTE_TIMEOUT: Duration = Duration::from_mins(1);
/// Counted from when the reply is admitted.
const BODY_TIMEOUT: Duration = Duration::from_mins(1);

/// One for the process, as its memory is.
static ROOM: Semaphore = Semaphore::const_new(ROOM_BYTES as usize);

/// One receive's share of the room, which is given back when the last clone is dropped.
#[derive(Debug, Clone, Default)]
pub struct Admission {
    permit: Arc<Mutex<Option<SemaphorePermit<'static>>>>,
}

impl Admission {
    /// Those of a receive. The usual ones would count the wait for room, and a reply that is given
    /// up leaves its letters hidden with no receipt to release them.
    pub fn timeouts(usual: Option<&TimeoutConfig>) -> TimeoutConfig {
        (usual.map(TimeoutConfig::to_builder).unwrap_or_default())
            .read_timeout(FIRST_BYTE_TIMEOUT)
            .disable_operation_attempt_timeout()
            .disable_operation_timeout()
            .build()
    }

    fn hold(&self, permit: Option<SemaphorePermit<'static>>) {
        *self.permit.lock().unwrap_or_else(PoisonError::into_inner) = permit;
    }

    /// The same body, which is not read until there is room for `bytes`.
    fn gate(self, body: SdkBody, bytes: u32) -> SdkBody {
        let admitted = async move {
            let permit = ROOM.acquire_many(bytes).await?;
            let whole = tokio::time::timeout(BODY_TIMEOUT, body.collect()).await??;
            // Only now, so that an attempt that fails leaves no room taken while it is retried.
            self.hold(Some(permit));
            Ok::<_, BoxError>(BodyStream::new(whole).err_into::<BoxError>())
        };
        SdkBody::from_body_1_x(StreamBody::new(stream::once(admitted).try_flatten()))
    }
}

impl Intercept for Admission {
    fn name(&self) -> &'static str {
        "Admission"
    }

    fn modify_before_deserialization(
        &self,
        context: &mut BeforeDeserializationInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        // A retry must not wait for the room that its own last attempt took.
        self.hold(None);
        let reply = context.response_mut();
        let bytes = room_for(reply.headers().get("content-length"));
        if bytes > EXEMPT_MAX_BYTES {
            let body = reply.take_body();
            *reply.body_mut() = self.clone().gate(body, bytes);
        }
        Ok(())
    }
}

/// Escaping can make a reply larger than all the room, and it is then admitted alone.
fn room_for(content_length: Option<&str>) -> u32 {
    let stated = content_length.and_then(|length| length.parse().ok());
    stated.unwrap_or(FULL_REPLY_BYTES).min(ROOM_BYTES)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn every_reply_can_be_admitted() {
        let lengths = [Some("900"), Some("60000000"), Some("many"), None];
        assert_eq!(lengths.map(room_for), [900, ROOM_BYTES, FULL_REPLY_BYTES, FULL_REPLY_BYTES]);
    }

    #[tokio::test]
    async fn a_reply_waits_until_an_earlier_one_is_taken() {
        let read = |admission: &Admission| {
            admission.clone().gate(SdkBody::from("letters"), ROOM_BYTES).collect().boxed()
        };
        let first = Admission::default();
        let second = Admission::default();
        assert_eq!(read(&first).await.unwrap().to_bytes(), "letters");

        let mut waiting = read(&second);
        assert!((&mut waiting).now_or_never().is_none());
        drop(first);
        assert_eq!(waiting.await.unwrap().to_bytes(), "letters");
    }
}
