//! The Region and the credentials, found as the AWS CLI finds them, and whose they are.

use anyhow::{Context as _, bail};
use aws_config::{
    Region, SdkConfig, default_provider::region::DefaultRegionChain,
    profile::ProfileFileCredentialsProvider, provider_config::ProviderConfig,
};
use aws_sdk_sts::config::ProvideCredentials;
use dlo_model::{QueueRef, text};
use dlo_runtime::aws;

use crate::{failure::usage, place::Place};

/// The SDK can go on for several lines.
const CAUSE_MAX_CHARS: usize = 160;

/// Refuses credentials of another account than `queue`'s ARN names.
pub async fn load(place: &Place, queue: Option<&QueueRef>) -> anyhow::Result<SdkConfig> {
    let region = region(place, queue).await;
    let mut loader = aws::loader().region(region.clone());
    if let Some(profile) = &place.profile {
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
        let cause = text::clip(&aws::root_cause(&error).replace('\n', " "), CAUSE_MAX_CHARS);
        bail!("{}; there are no usable AWS credentials ({cause})", remedy(place).await);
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

/// How to get credentials for this kind of profile.
async fn remedy(place: &Place) -> String {
    let chosen = place.profile.clone().map(Into::into);
    let (files, environment, paths) = Default::default();
    let profiles = aws_config::profile::load(&files, &environment, &paths, chosen).await;
    let has = |key| profiles.as_ref().is_ok_and(|all| all.get(key).is_some());
    let name = profiles.as_ref().map_or("default", |all| all.selected_profile());
    let flag = format!("--profile {}", shell_words::quote(name));
    if has("mfa_serial") {
        format!(
            "dlo cannot ask for an MFA code: run `eval \"$(aws configure export-credentials {flag} --format env)\"`, and then leave out the profile"
        )
    } else if has("login_session") {
        format!("run `aws login {flag}`")
    } else if has("sso_session") || has("sso_start_url") {
        format!("run `aws sso login {flag}`")
    } else {
        "run `aws login` or `aws sso login`, or pass another --profile".to_owned()
    }
}

async fn region(place: &Place, queue: Option<&QueueRef>) -> Option<Region> {
    if let Some(region) = place.region.clone().or(queue.and_then(region_of)) {
        return Some(Region::new(region));
    }
    let mut configured = DefaultRegionChain::builder();
    if let Some(profile) = &place.profile {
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

#[derive(Clone)]
pub struct Caller {
    pub account: String,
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
