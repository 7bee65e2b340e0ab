//! The flag that says where a consumer logs.

use clap::Args;
use dlo_runtime::LogGroup;
use dlo_sweep::{LogAccess, Patience};

use crate::{arguments::expect, context::Context};

#[derive(Args)]
pub struct LogGroupArg {
    /// The consumer's log group, by name or ARN, in which each letter's cause is looked up
    /// [default: that of the Lambda function which reads the source queue]
    #[arg(long, value_name = "GROUP", value_parser = one_group)]
    log_group: Option<String>,
}

impl LogGroupArg {
    pub fn into_name(self) -> Option<String> {
        self.log_group
    }

    pub fn access(self, context: &Context, patience: Patience) -> LogAccess {
        context.connection.logs(self.log_group, patience)
    }
}

fn one_group(text: &str) -> Result<String, String> {
    let LogGroup(name) = expect(text)?;
    if name.contains(['*', '?']) {
        return Err("expected one log group, with no wildcard in its name".to_owned());
    }
    Ok(name)
}
