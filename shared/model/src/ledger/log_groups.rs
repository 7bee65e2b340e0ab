//! Which log group is a queue's.

use wildmatch::WildMatch;

/// The groups that may be read: names, in which `*` and `?` are wildcards as they are in IAM.
#[derive(Debug, Clone, Default)]
pub struct LogGroups {
    pub allowed: Vec<String>,
    /// For a queue that has no tag and no Lambda consumer with an allowed group.
    pub fallback: Option<String>,
}

impl LogGroups {
    /// The first group is the fallback, which is right only where one queue is watched.
    pub fn for_one_queue(allowed: Vec<String>) -> Self {
        Self { fallback: allowed.iter().find(|name| !has_wildcard(name)).cloned(), allowed }
    }

    pub fn for_many_queues(allowed: Vec<String>) -> Self {
        Self { allowed, fallback: None }
    }

    /// The group that `name` means, if it may be read. A listed name matches in any letter case.
    pub fn find(&self, name: &str) -> Option<String> {
        if has_wildcard(name) || name.is_empty() {
            return None;
        }
        let is_allowed = self.allowed.iter().any(|pattern| WildMatch::new(pattern).matches(name));
        let listed =
            || self.allowed.iter().find(|listed| listed.eq_ignore_ascii_case(name)).cloned();
        is_allowed.then(|| name.to_owned()).or_else(listed)
    }

    pub fn choose(&self, tagged: Option<&str>, of_function: Option<&str>) -> Option<String> {
        let mut named = tagged.into_iter().chain(of_function);
        named.find_map(|name| self.find(name)).or_else(|| self.fallback.clone())
    }
}

fn has_wildcard(name: &str) -> bool {
    name.contains(['*', '?'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed() -> Vec<String> {
        ["/aws/lambda/shop-*", "/ecs/orders", "/ecs/mail"].map(String::from).into()
    }

    #[test]
    fn the_tag_comes_first_then_the_function_and_then_the_first_name() {
        let groups = LogGroups::for_one_queue(allowed());
        for (tag, of_function, expected) in [
            (Some("/ECS/Mail"), Some("/aws/lambda/shop-pay"), "/ecs/mail"),
            (None, Some("/aws/lambda/shop-pay"), "/aws/lambda/shop-pay"),
            (Some("/aws/lambda/shop-*"), Some("/aws/lambda/audit"), "/ecs/orders"),
        ] {
            assert_eq!(groups.choose(tag, of_function).as_deref(), Some(expected));
        }
    }

    #[test]
    fn a_queue_among_many_gets_its_own_log_or_none() {
        let groups = LogGroups::for_many_queues(allowed());
        assert_eq!(groups.choose(None, None), None);
        assert_eq!(groups.choose(None, Some("/aws/lambda/audit")), None);
    }
}
