//! The accounts and Regions that a command reads: each profile in each Region.

use std::{collections::BTreeSet, fmt};

/// What is left out is found as the AWS CLI finds it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub profile: Option<String>,
    pub region: Option<String>,
}

impl Place {
    pub fn all(profiles: &[String], regions: &[String]) -> Vec<Self> {
        let profiles = each_once(profiles.iter().map(|it| it.trim().to_owned()));
        let regions = each_once(regions.iter().map(|it| it.trim().to_ascii_lowercase()));
        let mut places = Vec::new();
        for profile in &profiles {
            let place =
                |region: &Option<String>| Self { profile: profile.clone(), region: region.clone() };
            places.extend(regions.iter().map(place));
        }
        places
    }
}

fn each_once(names: impl Iterator<Item = String>) -> Vec<Option<String>> {
    let mut seen = BTreeSet::new();
    let given: Vec<_> =
        names.filter(|it| !it.is_empty() && seen.insert(it.clone())).map(Some).collect();
    if given.is_empty() { vec![None] } else { given }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.profile.iter().chain(&self.region).map(String::as_str).collect();
        f.write_str(&parts.join("/"))
    }
}
