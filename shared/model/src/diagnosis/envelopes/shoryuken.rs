//! Shoryuken, which names the worker in an attribute.

use super::Attributes;
use crate::diagnosis::{
    findings::{Findings, Rank},
    name,
};

pub fn read(attributes: &Attributes<'_>, found: &mut Findings) {
    // One wrapper runs every job of ActiveJob, and the body names the job.
    let worker = attributes.get("shoryuken_class").filter(|class| !class.ends_with("JobWrapper"));
    found.current.kind(Rank::Declared, worker.and_then(name::identifier).as_deref());
}
