//! The Region and the credentials, found as the AWS CLI finds them, and whose they are.

use anyhow::{Context as _, bail};
use aws_config::{
    Region, SdkConfig, default_provider::region::DefaultRegionChain,
    profile::ProfileFileCredentialsProvider, provider_config::ProviderConfig,
};
use aws_sdk_sts::config::ProvideCredentials;
use dlo_model::QueueRef;
use dlo_runtime::aws;

use crate::{arguments::Global, exit::usage};

/// Refuses credentials of another account than `queue`'s ARN names.
pub async fn load(global: &Global, queue: Option<&QueueRef>) -> anyhow::Result<SdkConfig> {
    let region = region(global, queue).await;
    let mut loader = aws::loader().region(region.clone());
    if let Some(profile) = &global.profile {
        // In the AWS CLI it outranks credentials in variables. In the SDK it would not.
        let credentials = ProfileFileCredentialsProvider::builder()
            .profile_name(profile)
            .configure(&ProviderConfig::default().with_region(region.clone()))
            .build();
        loader = loader.profile_name(profile).credentials_provider(credentials);
    }
    let aws = loader.load().await;
    let provider = aws.credentials_provider().context("no AWS credentials were found")?;
    if let Err(error) = provider.provide_credentials().await {
        bail!(
            "there are no usable AWS credentials ({}); run `aws sso login`, or pass --profile",
            aws::root_cause(&error).replace('\n', " ")
        );
    }
    if aws.region().is_none() {
        return Err(usage("no Region is set; pass --region, or give the queue's ARN"));
    }
    if let Some(QueueRef::Arn(arn)) = queue
        && let Some(Caller { account, .. }) = Caller::of(&aws).await
        && account != arn.account()
    {
        bail!(
            "these credentials are for account {account}, and `{}` is in {}; pass that account's --profile",
            arn.name(),
            arn.account()
        );
    }
    Ok(aws)
}

async fn region(global: &Global, queue: Option<&QueueRef>) -> Option<Region> {
    let given = global.region.as_ref().map(|it| it.trim().to_ascii_lowercase());
    if let Some(region) = given.or(queue.and_then(region_of)) {
        return Some(Region::new(region));
    }
    let mut configured = DefaultRegionChain::builder();
    if let Some(profile) = &global.profile {
        configured = configured.profile_name(profile);
    }
    configured.build().region().await
}

fn region_of(queue: &QueueRef) -> Option<String> {
    match queue {
        QueueRef::Arn(arn) => Some(arn.region().to_owned()),
        QueueRef::Url { url, .. } => {
            Some(url.strip_prefix("https://sqs.")?.split_once(".amazonaws.")?.0.to_owned())
        }
        QueueRef::Name(_) => None,
    }
}

pub struct Caller {
    account: String,
    /// `Oncall/ana` of an assumed role.
    pub name: String,
}

impl Caller {
    /// If STS will not say, the next call explains why.
    pub async fn of(aws: &SdkConfig) -> Option<Self> {
        let identity = aws_sdk_sts::Client::new(aws).get_caller_identity().send().await.ok()?;
        let resource = identity.arn()?.rsplit(':').next()?;
        let name = resource.split_once('/').map_or(resource, |(_, name)| name).to_owned();
        Some(Self { account: identity.account?, name })
    }
}
