//! What every command starts from: credentials, the bucket, and Ctrl-C.

use std::time::Duration;

use anyhow::{Context as _, anyhow, bail};
use aws_config::{
    Region, SdkConfig, default_provider::region::DefaultRegionChain,
    profile::ProfileFileCredentialsProvider, provider_config::ProviderConfig,
};
use aws_sdk_sts::config::ProvideCredentials;
use clap::Args;
use dlo_model::{
    IncidentId, QueueFacts, QueueRef,
    ledger::{Counts, Ledger},
    mask::Masker,
    wording::Writer,
};
use dlo_queue::{Queue, Queues};
use dlo_runtime::{
    Bucket, Run, Settings,
    aws::{self, AwsError, Fault},
};
use dlo_store::Store;
use dlo_sweep::{Policy, Sweeper, Watch};

use crate::{exit::usage, output};

/// Longer than any redrive: a million letters at two a second.
const LONGEST_RUN: Duration = Duration::from_hours(7 * 24);
const IDS_SUGGESTED: usize = 6;

#[derive(Args)]
#[command(next_help_heading = "Everywhere")]
pub struct Global {
    /// The archive: the stack's output `BucketName`
    #[arg(long, global = true, env = "DLO_BUCKET")]
    bucket: Option<String>,
    /// A profile of the AWS CLI
    #[arg(long, global = true)]
    profile: Option<String>,
    /// By default that of the queue's ARN or URL, then that of the profile
    #[arg(long, global = true)]
    region: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

pub struct Context {
    pub aws: SdkConfig,
    pub queues: Queues,
    pub json: bool,
    pub run: Run,
    pub watch: Watch,
    pub policy: Policy,
    masker: Masker,
    store: Option<Store>,
}

impl Context {
    /// Refuses credentials of another account than `queue`'s ARN names.
    pub async fn new(global: Global, queue: Option<&QueueRef>) -> anyhow::Result<Self> {
        let mut settings = Settings::from_env();
        let (policy, masker) = (Policy::read(&mut settings), settings.masker());
        settings.finish(|| Some(())).map_err(|problems| usage(problems.to_string()))?;
        let bucket = global.bucket.filter(|it| !it.trim().is_empty()).map(|it| it.parse());
        let bucket: Option<Bucket> = bucket
            .transpose()
            .map_err(|expected| usage(format!("--bucket should be {expected}")))?;

        let given =
            global.region.map(|it| it.trim().to_ascii_lowercase()).or(queue.and_then(region_of));
        let mut configured = DefaultRegionChain::builder();
        if let Some(profile) = &global.profile {
            configured = configured.profile_name(profile);
        }
        let region = if given.is_some() {
            given.map(Region::new)
        } else {
            configured.build().region().await
        };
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
        let (queues, run) = (Queues::connect(&aws), Run::begin(LONGEST_RUN));
        let store = bucket.map(|bucket| Store::connect(&aws, &bucket));
        let context = Self {
            aws,
            queues,
            json: global.json,
            run,
            watch: Watch::default(),
            policy,
            masker,
            store,
        };
        if let Some(QueueRef::Arn(arn)) = queue
            && let Some((account, _)) =
                context.identity().await.filter(|(account, _)| account != arn.account())
        {
            bail!(
                "these credentials are for account {account}, and `{}` is in {}; pass that account's --profile",
                arn.name(),
                arn.account()
            );
        }
        Ok(context)
    }

    /// The account and the ARN. If STS will not say, the next call explains why.
    async fn identity(&self) -> Option<(String, String)> {
        let caller = aws_sdk_sts::Client::new(&self.aws).get_caller_identity().send().await.ok()?;
        caller.account.zip(caller.arn)
    }

    /// Who to record: `Oncall/ana` of an assumed role.
    pub async fn person(&self) -> String {
        let name = |(_, arn): (_, String)| {
            arn.rsplit(':')
                .next()
                .map(|it| it.split_once('/').map_or(it, |(_, name)| name).to_owned())
        };
        self.identity()
            .await
            .and_then(name)
            .or(std::env::var("USER").ok())
            .unwrap_or_else(|| "someone".to_owned())
    }

    /// From now on the first Ctrl-C asks the work to stop cleanly, and the second ends the process.
    pub fn stop_on_interrupt(&self) {
        let watch = self.watch.clone();
        tokio::spawn(async move {
            interrupt().await;
            output::say("Stopping, and making letters visible again. Ctrl-C again ends at once.");
            watch.stop();
            interrupt().await;
            std::process::exit(crate::exit::Exit::Interrupted as i32);
        });
    }

    pub fn store(&self) -> anyhow::Result<Store> {
        let missing = || {
            usage(
                "no bucket is given; pass --bucket or set DLO_BUCKET to the stack's output BucketName",
            )
        };
        self.store.clone().ok_or_else(missing)
    }

    /// One that leaves the stack's settings in the ledger as they are.
    pub fn sweeper(&self) -> anyhow::Result<Sweeper> {
        let policy = Policy { profile: None, ..self.policy.clone() };
        Ok(Sweeper {
            queues: self.queues.clone(),
            store: self.store()?,
            policy,
            watch: self.watch.clone(),
        })
    }

    pub fn writer(&self) -> Writer<'_> {
        Writer {
            masker: &self.masker,
            bucket: self.store.as_ref().map_or("", Store::bucket),
            now: self.run.now(),
        }
    }

    pub async fn open(&self, given: &QueueRef) -> anyhow::Result<(Queue, QueueFacts)> {
        match self.queues.open(given).await {
            Err(error) if error.fault() == Fault::Missing => Err(self.no_such_queue(given).await),
            opened => Ok(opened?),
        }
    }

    async fn no_such_queue(&self, given: &QueueRef) -> anyhow::Error {
        let (name, all) = (given.name().as_str(), self.queues.list("").await.unwrap_or_default());
        let likeness = |queue: &QueueRef| {
            strsim::jaro_winkler(&name.to_lowercase(), &queue.name().as_str().to_lowercase())
        };
        let nearest = all
            .iter()
            .filter(|it| it.name() != given.name() && likeness(it) > 0.8)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let fix = nearest.map_or("check its name, --region and --profile".to_owned(), |it| {
            format!("did you mean `{}`?", it.name())
        });
        anyhow!(
            "there is no queue `{name}` in {}; {fix}",
            self.aws.region().map_or("this Region", AsRef::as_ref)
        )
    }

    /// One queue's ledger, or every queue's.
    pub async fn ledgers(&self, queue: Option<&QueueRef>) -> anyhow::Result<Vec<Ledger>> {
        let store = self.store()?;
        let Some(queue) = queue else {
            let (ledgers, mut errors) = store.ledgers(store.queues().await?).await;
            if let Some(error) = errors.pop_if(|_| ledgers.is_empty()) {
                return Err(error.into());
            }
            errors.iter().for_each(|error| output::say(&format!("warning: {error}")));
            return Ok(ledgers);
        };
        match (store.ledger(queue.name()).await?, queue) {
            (Some(ledger), QueueRef::Arn(arn)) if ledger.counts.queue_arn != *arn => {
                bail!("this bucket serves {}, not {arn}; check --bucket", ledger.counts.queue_arn)
            }
            (None, _) => self.open(queue).await.map(|_| Vec::new()),
            (Some(ledger), _) => Ok(vec![ledger]),
        }
    }

    /// Has the stack pass on what has changed. If this fails, its next sweep does.
    pub async fn nudge(&self, counts: &Counts) {
        for url in
            [&counts.profile.ticket_queue_url, &counts.profile.chat_queue_url].into_iter().flatten()
        {
            if let Ok(target) = url.parse() {
                let _: Result<(), AwsError> =
                    self.queues.nudge(&target, counts.queue_arn.name(), Duration::ZERO).await;
            }
        }
    }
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

#[cfg(unix)]
async fn interrupt() {
    use tokio::signal::unix::{SignalKind, signal};
    let received = async |kind| match signal(kind) {
        Ok(mut signals) => drop(signals.recv().await),
        Err(_) => std::future::pending().await,
    };
    tokio::select! {
        () = received(SignalKind::interrupt()) => {}
        () = received(SignalKind::terminate()) => {}
        () = received(SignalKind::hangup()) => {}
    }
}

#[cfg(not(unix))]
async fn interrupt() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// The one incident whose id starts with `given`, and the position of its ledger.
pub fn find_incident<'c>(
    given: &str,
    ledgers: impl Iterator<Item = &'c Counts>,
) -> anyhow::Result<(usize, IncidentId)> {
    let start = given.trim().to_ascii_lowercase();
    let all = ledgers
        .enumerate()
        .flat_map(|(position, counts)| counts.incidents.keys().map(move |id| (position, *id)));
    let found: Vec<_> =
        all.filter(|(_, id)| !start.is_empty() && id.to_string().starts_with(&start)).collect();
    match found[..] {
        [only] => Ok(only),
        [] => bail!("no incident's id starts with `{start}`; `dlo incidents --all` lists them"),
        _ => {
            let some: Vec<_> =
                found.iter().take(IDS_SUGGESTED).map(|(_, id)| id.to_string()).collect();
            Err(usage(format!("`{start}` could be {}; give more of the id", some.join(" or "))))
        }
    }
}
