//! What the checks found.

use std::{collections::BTreeMap, fmt};

/// How often each case came up. It shows that the checks had something to check.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Coverage(BTreeMap<String, usize>);

impl Coverage {
    pub fn of(&self, case: &str) -> usize {
        self.0.get(case).copied().unwrap_or(0)
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (case, count) in other.0 {
            *self.0.entry(case).or_default() += count;
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(case, count)| writeln!(f, "{count:>10}  {case}"))
    }
}

#[derive(Default)]
pub struct Findings {
    pub broken: Vec<String>,
    pub coverage: Coverage,
}

impl Findings {
    pub fn ensure(&mut self, is_kept: bool, broken: impl FnOnce() -> String) {
        if !is_kept {
            self.broken.push(broken());
        }
    }

    pub fn count(&mut self, case: &str, times: usize) {
        *self.coverage.0.entry(case.to_owned()).or_default() += times;
    }

    /// Something is amiss, and that breaks a promise unless there is an `excuse`.
    pub fn excuse_or(&mut self, excuse: Option<&str>, broken: impl FnOnce() -> String) {
        match excuse {
            Some(excuse) => self.count(&format!("excused: {excuse}"), 1),
            None => self.broken.push(broken()),
        }
    }
}
