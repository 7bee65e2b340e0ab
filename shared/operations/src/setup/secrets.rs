//! The secrets of a first stack, in Secrets Manager.

use aws_config::SdkConfig;
use aws_sdk_secretsmanager::Client;
use dlo_runtime::aws::{AwsError, Fault};
use secrecy::{ExposeSecret, SecretString};

pub enum SecretChoice {
    /// One that the person made, with its key if that is not AWS's own.
    Existing { arn: String, key: Option<String> },
    /// A value that is yet to be stored.
    Typed { name: String, value: SecretString },
}

pub struct Secrets(Client);

impl Secrets {
    pub fn connect(aws: &SdkConfig) -> Self {
        Self(Client::new(aws))
    }

    /// The secret with this name or ARN, if there is one.
    pub async fn find(&self, id: &str) -> Result<Option<SecretChoice>, AwsError> {
        let reply = self.0.describe_secret().secret_id(id).send().await;
        match reply.map_err(AwsError::of("secretsmanager:DescribeSecret")) {
            Ok(found) => {
                let key = found.kms_key_id.filter(|key| !key.contains("alias/aws/"));
                Ok(found.arn.map(|arn| SecretChoice::Existing { arn, key }))
            }
            Err(error) if error.fault() == Fault::Missing => Ok(None),
            // The message quotes the id, which may be a token put in the wrong place.
            Err(error) => Err(AwsError::new(error.action, &error.code, "for that secret")),
        }
    }

    /// Stores a typed value, as a new secret or a new version of one.
    pub async fn store(&self, secret: &mut SecretChoice) -> Result<(), AwsError> {
        let SecretChoice::Typed { name, value } = &*secret else { return Ok(()) };
        let value = value.expose_secret();
        *secret = if let Some(existing) = self.find(name).await? {
            let request = self.0.put_secret_value().secret_id(name).secret_string(value);
            request.send().await.map_err(AwsError::of("secretsmanager:PutSecretValue"))?;
            existing
        } else {
            let request = self.0.create_secret().name(name).secret_string(value);
            let reply = request.description("For Dead Letter Office.").send().await;
            let arn = reply.map_err(AwsError::of("secretsmanager:CreateSecret"))?.arn;
            SecretChoice::Existing { arn: arn.unwrap_or_default(), key: None }
        };
        Ok(())
    }
}
