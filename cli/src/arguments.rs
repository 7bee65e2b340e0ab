//! What the arguments of several commands share.

use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Everywhere")]
pub struct Global {
    /// The archive: the stack's output `BucketName`
    #[arg(long, global = true, env = "DLO_BUCKET")]
    pub bucket: Option<String>,
    /// A profile of the AWS CLI
    #[arg(long, global = true)]
    pub profile: Option<String>,
    /// By default that of the queue's ARN or URL, then that of the profile
    #[arg(long, global = true)]
    pub region: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

/// For clap, whose messages go on after "invalid value … for …:".
pub fn expect<T: std::str::FromStr<Err: std::fmt::Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|expected| format!("expected {expected}"))
}
