//! The clients for destinations that are not queues.

use aws_config::SdkConfig;

#[derive(Clone)]
pub struct Services {
    pub lambda: aws_sdk_lambda::Client,
    pub sns: aws_sdk_sns::Client,
    pub events: aws_sdk_eventbridge::Client,
}

impl Services {
    pub fn connect(aws: &SdkConfig) -> Self {
        Self {
            lambda: aws_sdk_lambda::Client::new(aws),
            sns: aws_sdk_sns::Client::new(aws),
            events: aws_sdk_eventbridge::Client::new(aws),
        }
    }
}
