//! Finding destinations in the account.

use aws_config::SdkConfig;
use dlo_model::{QueueArn, QueueRef, origin::service_of};
use dlo_queue::Queues;
use dlo_runtime::aws::AwsError;

use super::{
    endpoint::{Destination, Endpoint},
    form::Form,
    functions::Function,
    no_route::NoRoute,
    route::{Failure, Route},
    rules,
    services::Services,
    subscriptions,
};
use crate::RedriveError;

#[derive(Clone)]
pub struct Directory {
    queues: Queues,
    services: Option<Services>,
}

impl Directory {
    /// It knows only queues, until it is [connected](Self::connect).
    pub fn new(queues: Queues) -> Self {
        Self { queues, services: None }
    }

    pub fn connect(&mut self, aws: &SdkConfig) {
        self.services = Some(Services::connect(aws));
    }

    /// Whether `given` is the ARN of a function, a topic or a bus.
    pub fn is_other_than_queue(given: &str) -> bool {
        let resource = given.splitn(6, ':').nth(5).unwrap_or_default();
        match service_of(given) {
            Some("lambda") => resource.starts_with("function:"),
            Some("sns") => !resource.is_empty() && !resource.contains(':'),
            Some("events") => resource.starts_with("event-bus/"),
            _ => false,
        }
    }

    /// The destination that a person names.
    pub async fn open(&self, given: &str) -> Result<Destination, RedriveError> {
        let unknown = || RedriveError::NotADestination(given.to_owned());
        if !Self::is_other_than_queue(given) {
            return Ok(self.queue(&given.parse().map_err(|_| unknown())?).await?);
        }
        let (services, arn) = (self.services.as_ref().ok_or_else(unknown)?, given.to_owned());
        Ok(Destination(match service_of(given) {
            Some("sns") => Endpoint::Topic { client: services.sns.clone(), arn },
            Some("events") => Endpoint::Bus { client: services.events.clone(), arn },
            _ => Endpoint::Function(Box::pin(Function::describe(services, given)).await?),
        }))
    }

    pub(super) async fn queue(&self, given: &QueueRef) -> Result<Destination, AwsError> {
        let (queue, facts) = self.queues.open(given).await?;
        Ok(Destination(Endpoint::Queue { queue, facts }))
    }

    pub(super) async fn route_to_function(
        &self,
        from: &QueueArn,
        claim: Option<&str>,
    ) -> Result<Route, NoRoute> {
        let function = match claim {
            Some(claim) => Function::confirm(self.services()?, claim, from).await?,
            None => Function::find(self.services()?, from).await?,
        };
        let destination = Destination(Endpoint::Function(function));
        Ok(Route::found(destination, Form::FirstEvent, Failure::Processing, from))
    }

    pub(super) async fn route_to_subscriber(
        &self,
        from: &QueueArn,
        topic: Option<&str>,
        arn: Option<&str>,
    ) -> Result<Route, NoRoute> {
        let found = subscriptions::find(&self.services()?.sns, from, topic, arn).await?;
        let form = match found.protocol.as_str() {
            "sqs" if found.is_raw => Form::SnsRaw,
            "sqs" => Form::SnsEnvelope,
            "lambda" => Form::SnsEvent { subscription: found.arn },
            _ => {
                return Err(NoRoute::OtherProtocol {
                    protocol: found.protocol,
                    topic: found.topic,
                });
            }
        };
        let destination = self.queue_or_function(&found.endpoint).await?;
        Ok(Route::found(destination, form, Failure::Delivery, from))
    }

    pub(super) async fn route_to_target(
        &self,
        from: &QueueArn,
        rule: &str,
        target: &str,
    ) -> Result<Route, NoRoute> {
        let found = rules::confirm(&self.services()?.events, from, rule, target).await?;
        let destination = self.queue_or_function(found.arn()).await?;
        let group = found.sqs_parameters.and_then(|parameters| parameters.message_group_id);
        Ok(Route::found(destination, Form::RuleEvent { group }, Failure::Delivery, from))
    }

    async fn queue_or_function(&self, arn: &str) -> Result<Destination, NoRoute> {
        if service_of(arn) == Some("lambda") {
            let function = Function::describe(self.services()?, arn).await?;
            return Ok(Destination(Endpoint::Function(function)));
        }
        let queue = arn.parse().map_err(|_| NoRoute::OtherTarget(arn.to_owned()))?;
        Ok(self.queue(&QueueRef::Arn(queue)).await?)
    }

    fn services(&self) -> Result<&Services, NoRoute> {
        self.services.as_ref().ok_or(NoRoute::OnlyQueues)
    }
}
