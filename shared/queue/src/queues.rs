//! Finding queues, and the calls that need none to be opened.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use aws_config::SdkConfig;
use dlo_model::{QueueArn, QueueFacts, QueueName, QueueRef};
use dlo_runtime::aws::{AwsError, Fault};

use crate::{Attributes, Queue, Sqs, pacing::Pacers, sdk::SdkSqs};

#[derive(Clone)]
pub struct Queues {
    sqs: Arc<dyn Sqs>,
    urls: Arc<Mutex<HashMap<QueueRef, String>>>,
    /// By URL, so that a queue that is opened twice still has one allowance.
    pacers: Arc<Mutex<HashMap<String, Arc<Pacers>>>>,
}

impl Queues {
    pub fn connect(aws: &SdkConfig) -> Self {
        Self::over(Arc::new(SdkSqs::new(aws)))
    }

    pub fn over(sqs: Arc<dyn Sqs>) -> Self {
        Self { sqs, urls: Arc::default(), pacers: Arc::default() }
    }

    /// Finds a queue, and asks SQS about it.
    pub async fn open(&self, given: &QueueRef) -> Result<(Queue, QueueFacts), AwsError> {
        let (queue, facts) = match self.ask_about(given).await {
            Err(error) if error.fault() == Fault::Missing && self.is_listed(given).await => {
                let message = "SQS lists the queue and calls it missing, as it does when access is denied, and for a minute after a deletion";
                return Err(AwsError::new(error.action, "AccessDenied", message));
            }
            found => found?,
        };
        match given {
            // SQS finds a queue by name in the client's Region, whatever Region the ARN names.
            QueueRef::Arn(arn) if *arn != facts.arn => {
                let message =
                    format!("these credentials and Region reach {}, not {arn}", facts.arn);
                Err(AwsError::new("sqs:GetQueueAttributes", "QueueDoesNotExist", &message))
            }
            _ => Ok((queue, facts)),
        }
    }

    async fn ask_about(&self, given: &QueueRef) -> Result<(Queue, QueueFacts), AwsError> {
        let url = self.url(given).await?;
        let pacers = given.name().is_fifo().then(|| self.pacers_of(&url));
        let queue = Queue { sqs: self.sqs.clone(), url, pacers };
        let facts = queue.facts().await?;
        Ok((queue, facts))
    }

    async fn is_listed(&self, given: &QueueRef) -> bool {
        let ending = match given {
            QueueRef::Name(name) => format!("/{name}"),
            QueueRef::Arn(arn) => format!("/{}/{}", arn.account(), arn.name()),
            QueueRef::Url { url, .. } => url.clone(),
        };
        let listed = self.sqs.list(given.name().as_str()).await;
        listed.is_ok_and(|urls| urls.iter().any(|url| url.ends_with(&ending)))
    }

    /// Whether a queue is sure to be gone. SQS also calls one missing that it may not show us.
    pub async fn is_deleted(&self, arn: &QueueArn) -> bool {
        let opened = self.open(&QueueRef::Arn(arn.clone())).await;
        if !opened.is_err_and(|error| error.fault() == Fault::Missing) {
            return false;
        }
        let listed = self.list(arn.name().as_str()).await;
        listed.is_ok_and(|queues| queues.iter().all(|queue| queue.name() != arn.name()))
    }

    /// For the calls that need no queue to be opened.
    pub fn sqs(&self) -> &dyn Sqs {
        self.sqs.as_ref()
    }

    /// The queues of this account and Region whose names start with `prefix`.
    pub async fn list(&self, prefix: &str) -> Result<Vec<QueueRef>, AwsError> {
        Ok(self.sqs.list(prefix).await?.iter().filter_map(|url| url.parse().ok()).collect())
    }

    pub async fn tags(&self, queue: &QueueRef) -> Result<Attributes, AwsError> {
        self.sqs.tags(&self.url(queue).await?).await
    }

    /// Asks whoever reads `target` to look at the ledger of `about`.
    pub async fn nudge(
        &self,
        target: &QueueRef,
        about: &QueueName,
        delay: Duration,
    ) -> Result<(), AwsError> {
        let body = serde_json::json!(dlo_model::event::Nudge { nudge: about.clone() }).to_string();
        self.sqs.send_text(&self.url(target).await?, &body, delay).await
    }

    fn pacers_of(&self, url: &str) -> Arc<Pacers> {
        let mut pacers = self.pacers.lock().unwrap_or_else(PoisonError::into_inner);
        pacers.entry(url.to_owned()).or_default().clone()
    }

    async fn url(&self, queue: &QueueRef) -> Result<String, AwsError> {
        let urls = || self.urls.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(url) = urls().get(queue) {
            return Ok(url.clone());
        }
        let url = match queue {
            QueueRef::Url { url, .. } => url.clone(),
            QueueRef::Name(name) => self.sqs.url(name, None).await?,
            QueueRef::Arn(arn) => self.sqs.url(arn.name(), Some(arn.account())).await?,
        };
        urls().insert(queue.clone(), url.clone());
        Ok(url)
    }
}
