//! A tracker's parameters, from the address of a project as a browser shows it.

use std::str::FromStr;

use dlo_runtime::WebUrl;
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;
use strum::{Display, EnumString, VariantArray};

/// As the parameter `Tracker` spells them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum TrackerKind {
    GitHub,
    GitLab,
    Jira,
    #[strum(to_string = "jira-dc", serialize = "jira_dc", serialize = "jira dc")]
    JiraDataCenter,
}

impl TrackerKind {
    pub fn token_question(self) -> &'static str {
        match self {
            Self::GitHub => "A GitHub token that may read and write its issues",
            Self::GitLab => "A GitLab token with the scope api",
            Self::Jira => "Your e-mail address and an API token, as EMAIL:TOKEN",
            Self::JiraDataCenter => "A personal access token",
        }
    }

    /// What to store, for what was typed.
    pub fn secret(self, typed: SecretString) -> SecretString {
        let text = typed.expose_secret();
        match text.split_once(':').filter(|_| self == Self::Jira && !text.starts_with('{')) {
            Some((email, token)) => {
                json!({"email": email.trim(), "token": token.trim()}).to_string().into()
            }
            None => typed,
        }
    }
}

/// The address of a project, or of any page in it.
#[derive(Debug, Clone)]
pub struct Project {
    origin: String,
    path: Vec<String>,
}

impl FromStr for Project {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let expected = "the address of a project, such as https://github.com/acme/shop or https://acme.atlassian.net/browse/OPS";
        let text = text.trim();
        let full = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
        let WebUrl(url) = full.parse().map_err(|_| expected)?;
        let path = url.path().split('/').filter(|part| !part.is_empty()).map(str::to_owned);
        let project = Self { origin: url.origin().ascii_serialization(), path: path.collect() };
        // `acme/shop` would be a project on a host called acme.
        let has_host = text.contains("://") || project.origin.contains('.');
        (has_host && !project.path.is_empty()).then_some(project).ok_or(expected)
    }
}

impl Project {
    /// Nothing, if the address does not show it.
    pub fn kind(&self) -> Option<TrackerKind> {
        match &self.origin {
            origin if origin.ends_with(".atlassian.net") => Some(TrackerKind::Jira),
            origin if origin.contains("github") => Some(TrackerKind::GitHub),
            origin if origin.contains("gitlab") => Some(TrackerKind::GitLab),
            _ => self.jira_page().map(|_| TrackerKind::JiraDataCenter),
        }
    }

    /// The parameters `TrackerUrl` and `TrackerProject`.
    pub(super) fn parameters(&self, kind: TrackerKind) -> (String, String) {
        let repository = |parts: &[String]| parts.join("/").trim_end_matches(".git").to_owned();
        match kind {
            TrackerKind::GitHub => {
                (self.origin.clone(), repository(self.path.get(..2).unwrap_or(&self.path)))
            }
            // GitLab's own pages come after `/-/`.
            TrackerKind::GitLab => {
                let own = self.path.split(|part| part == "-").next().unwrap_or_default();
                (self.origin.clone(), repository(own))
            }
            TrackerKind::Jira => (self.origin.clone(), self.jira_key()),
            TrackerKind::JiraDataCenter => {
                let context = &self.path[..self.jira_page().unwrap_or(self.path.len() - 1)];
                ([std::slice::from_ref(&self.origin), context].concat().join("/"), self.jira_key())
            }
        }
    }

    /// The position of `browse` or `projects`, after which a key stands.
    fn jira_page(&self) -> Option<usize> {
        self.path.windows(2).position(|pair| pair[0] == "browse" || pair[0] == "projects")
    }

    fn jira_key(&self) -> String {
        let key = &self.path[self.jira_page().map_or(self.path.len() - 1, |at| at + 1)];
        key.split_once('-').map_or(key.as_str(), |(project, _)| project).to_ascii_uppercase()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_page_of_a_project_gives_its_parameters() {
        for (address, expected) in [
            (" GitHub.com/acme/shop.git\r\n", "github https://github.com acme/shop"),
            ("https://github.com/acme/shop/issues?q=x", "github https://github.com acme/shop"),
            ("https://gitlab.com/a/b/shop/-/issues/4", "gitlab https://gitlab.com a/b/shop"),
            ("https://a.atlassian.net/browse/ops-12", "jira https://a.atlassian.net OPS"),
            (
                "https://a.atlassian.net/jira/software/c/projects/OPS/boards/1",
                "jira https://a.atlassian.net OPS",
            ),
            ("https://a.test/jira/projects/OPS/issues", "jira-dc https://a.test/jira OPS"),
        ] {
            let project: Project = address.parse().unwrap();
            let kind = project.kind().unwrap();
            let (url, name) = project.parameters(kind);
            assert_eq!(format!("{kind} {url} {name}"), expected);
        }
        assert_eq!("https://git.a.test/acme/shop".parse::<Project>().unwrap().kind(), None);
        for wrong in ["acme/shop", "https://github.com", "http://github.com/a/b", ""] {
            assert!(wrong.parse::<Project>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn only_jira_clouds_secret_has_two_parts() {
        let stored =
            |kind: TrackerKind| kind.secret("a@b.test: t".into()).expose_secret().to_owned();
        assert_eq!(stored(TrackerKind::Jira), r#"{"email":"a@b.test","token":"t"}"#);
        assert_eq!(stored(TrackerKind::GitLab), "a@b.test: t");
    }
}
