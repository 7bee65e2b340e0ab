//! Holding the settings against what GitLab says of a project and of the token.

use dlo_outbound::{Checkup, SendError};
use dlo_runtime::Deadline;
use serde_json::Value;

use super::client::{GitLab, project_path};
use crate::common::unless_status;

/// The lowest role that may edit, label and close issues. Reporter is the next.
const PLANNER: u64 = 15;
const ISSUE_TYPES: [&str; 4] = ["issue", "incident", "task", "test_case"];

impl GitLab {
    pub(super) async fn check_project(
        &self,
        project: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.check_token(checkup, deadline).await?;
        let found = self.get(&project_path(project), deadline).await;
        let Some(reply) = unless_status(&[403, 404], found)? else {
            let problem = format!("there is no project {project}, or the token cannot see it");
            let fix = "correct TrackerProject; a project's token reaches only its own project";
            checkup.add("no_project", problem, fix);
            return Ok(());
        };
        checkup.confirm("the secret is accepted, and the project exists");
        check_access(&reply.json()?, checkup);

        if let Some(wanted) = &self.config.issue_type
            && !ISSUE_TYPES.contains(&wanted.to_lowercase().as_str())
        {
            let fix = format!("set TRACKER_ISSUE_TYPE to one of: {}", ISSUE_TYPES.join(", "));
            checkup.add("no_issue_type", format!("GitLab has no issue type {wanted}"), fix);
        }
        if let Some(assignee) = &self.config.assignee {
            let path = format!("{}/members/all/{assignee}", project_path(project));
            match unless_status(&[404], self.get(&path, deadline).await)? {
                Some(_) => checkup.confirm(format!("user {assignee} is a member")),
                None => checkup.add(
                    "no_assignee",
                    format!("user {assignee} is not a member of the project"),
                    "set TRACKER_ASSIGNEE to a member's id",
                ),
            }
        }
        Ok(())
    }

    async fn check_token(
        &self,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let described = self.get("personal_access_tokens/self", deadline).await;
        let Some(reply) = unless_status(&[400, 403, 404], described)? else {
            checkup.cannot_verify("the token's scopes, which this GitLab does not show");
            return Ok(());
        };
        let token: Value = reply.json()?;
        if token["scopes"].as_array().is_some_and(|scopes| scopes.contains(&"api".into())) {
            let until = token["expires_at"].as_str().map(|day| format!(", until {day}"));
            checkup.confirm(format!("the token has the scope api{}", until.unwrap_or_default()));
        } else {
            checkup.add("missing_scope", "the token lacks the scope api", "make one that has it");
        }
        Ok(())
    }
}

fn check_access(project: &Value, checkup: &mut Checkup) {
    if project["issues_access_level"] == "disabled" || project["archived"] == true {
        let problem = "the project is archived, or its issues are turned off";
        checkup.add("no_issues", problem, "change that in its settings, or choose another");
    }
    let level = |through: &str| project["permissions"][through]["access_level"].as_u64();
    match level("project_access").max(level("group_access")) {
        Some(PLANNER..) => checkup.confirm("its role may edit issues"),
        Some(_) => checkup.add(
            "missing_scope",
            "the token's role may not label, assign or edit issues",
            "give it the role Reporter",
        ),
        None => checkup.cannot_verify("the token's role, since it is not a direct member"),
    }
}
