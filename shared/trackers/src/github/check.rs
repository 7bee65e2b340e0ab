//! Holding the settings against what GitHub says of a repository.

use dlo_outbound::{Checkup, Reply, SendError};
use dlo_runtime::Deadline;
use reqwest::Method;
use serde_json::{Value, json};

use super::client::GitHub;
use crate::common::unless_status;

const GRANT: &str = "give it the permission Issues: read and write, on that repository";

impl GitHub {
    pub(super) async fn check_repository(
        &self,
        repository: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let found = self.get(repository, &format!("repos/{repository}"), deadline).await;
        let Some(reply) = unless_status(&[404], found)? else {
            let problem =
                format!("there is no repository {repository}, or the token cannot see it");
            checkup.add("no_project", problem, "correct TrackerProject, or add it to the token");
            return Ok(());
        };
        checkup.confirm("the secret is accepted, and the repository exists");
        let described: Value = reply.json()?;
        if described["has_issues"] == false || described["archived"] == true {
            let problem = "the repository is archived, or its issues are turned off";
            checkup.add("no_issues", problem, "change that in its settings, or choose another");
        }
        self.check_scope(repository, &reply, checkup, deadline).await?;
        self.check_assignee(repository, checkup, deadline).await?;
        self.check_issue_type(repository, checkup, deadline).await
    }

    async fn check_scope(
        &self,
        repository: &str,
        described: &Reply,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        if let Some(installation) = self.app.installation(&self.api, repository, deadline).await? {
            if installation.may_write_issues {
                checkup.confirm("the App may write issues");
            } else {
                checkup.add("missing_scope", "the App may not write issues", GRANT);
            }
            return Ok(());
        }
        let facts: Value = described.json()?;
        let is_dropping = facts["permissions"]["push"] == false;
        if is_dropping && (!self.config.labels.is_empty() || self.config.assignee.is_some()) {
            let problem =
                "the token's user has no push access, so labels and assignees are dropped";
            checkup.add("missing_scope", problem, "give that user the Write role");
        }
        // Only a classic token says what it may do.
        if let Some(scopes) = described.header_list("x-oauth-scopes") {
            let is_public = facts["private"] == false;
            if scopes.contains(&"repo") || (is_public && scopes.contains(&"public_repo")) {
                checkup.confirm("the token may write issues");
            } else {
                checkup.add("missing_scope", "the token lacks the scope repo", "add that scope");
            }
            return Ok(());
        }
        let query = json!({"per_page": 1, "page": 1});
        let listed = self.call(Method::GET, repository, "", query, deadline).await;
        match unless_status(&[403, 404], listed)? {
            Some(_) => {
                checkup.cannot_verify("that the token may write issues, as it may read them")
            }
            None => checkup.add("missing_scope", "the token lacks the permission Issues", GRANT),
        }
        Ok(())
    }

    async fn check_assignee(
        &self,
        repository: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let Some(assignee) = &self.config.assignee else { return Ok(()) };
        let path = format!("repos/{repository}/assignees/{assignee}");
        match unless_status(&[403, 404], self.get(repository, &path, deadline).await)? {
            Some(_) => checkup.confirm(format!("{assignee} can be assigned")),
            None => checkup.add(
                "no_assignee",
                format!("{assignee} cannot be assigned there"),
                "set TRACKER_ASSIGNEE to the login of a collaborator",
            ),
        }
        Ok(())
    }

    async fn check_issue_type(
        &self,
        repository: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let Some(wanted) = &self.config.issue_type else { return Ok(()) };
        let (owner, _) = repository.split_once('/').unwrap_or_default();
        let listed = self.get(repository, &format!("orgs/{owner}/issue-types"), deadline).await;
        let Some(reply) = unless_status(&[403, 404], listed)? else {
            checkup
                .cannot_verify(format!("the issue type {wanted}: {owner} shows this token none"));
            return Ok(());
        };
        let types: Vec<Value> = reply.json()?;
        let names: Vec<_> = types.iter().filter_map(|it| it["name"].as_str()).collect();
        if names.iter().any(|name| name.eq_ignore_ascii_case(wanted)) {
            checkup.confirm(format!("the issue type {wanted} exists"));
        } else {
            let fix = format!("set TRACKER_ISSUE_TYPE to one of: {}", names.join(", "));
            checkup.add("no_issue_type", format!("{owner} has no issue type {wanted}"), fix);
        }
        Ok(())
    }

    async fn get(
        &self,
        repository: &str,
        path: &str,
        deadline: &Deadline,
    ) -> Result<Reply, SendError> {
        self.send(Method::GET, repository, path, json!({}), deadline).await
    }
}
