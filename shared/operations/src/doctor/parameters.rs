//! What a stack's parameters ask for, and its account or Region does not give.

use aws_config::SdkConfig;
use dlo_outbound::Checkup;
use dlo_runtime::aws::AwsError;

use super::finding::Code;
use crate::Stack;

/// Hyderabad, Melbourne, Spain and Zurich, where SQS may not honour a condition on a tag.
const WITHOUT_TAG_CONDITIONS: [&str; 4] =
    ["ap-south-2", "ap-southeast-4", "eu-south-2", "eu-central-2"];

/// Nothing, if all is well.
pub async fn check_parameters(stack: &Stack, aws: &SdkConfig) -> Result<Option<Checkup>, AwsError> {
    let mut checkup = Checkup::of(format!("Stack {}", stack.name));
    let region = aws.region().map_or("", AsRef::as_ref);
    if stack.parameter("WatchTagged") == "true" && WITHOUT_TAG_CONDITIONS.contains(&region) {
        checkup.add(
            &Code::TagConditions.to_string(),
            format!("WatchTagged grants access by tag, which SQS may not honour in {region}"),
            "list the queues in WatchQueues",
        );
    }
    if let Some(topic) = stack.output("HealthTopicArn")
        && !has_confirmed_subscriber(aws, topic).await?
    {
        checkup.add(
            &Code::EmailNotConfirmed.to_string(),
            "AlertEmail has not been confirmed, so it will not hear that the stack is broken",
            "follow the link in the e-mail from AWS Notifications, or subscribe to HealthTopicArn again",
        );
    }
    Ok((!checkup.problems.is_empty()).then_some(checkup))
}

async fn has_confirmed_subscriber(aws: &SdkConfig, topic: &str) -> Result<bool, AwsError> {
    let request = aws_sdk_sns::Client::new(aws).list_subscriptions_by_topic().topic_arn(topic);
    let reply = request.send().await.map_err(AwsError::of("sns:ListSubscriptionsByTopic"))?;
    // One that is pending or deleted has a word in place of its ARN.
    let mut arns = reply.subscriptions().iter().filter_map(|it| it.subscription_arn());
    Ok(arns.any(|arn| arn.starts_with("arn:")))
}
