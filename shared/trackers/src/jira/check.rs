//! Holding the settings against a Jira project's permissions and its create screen.

use dlo_outbound::{Checkup, SendError};
use dlo_runtime::Deadline;
use reqwest::Method;
use serde_json::{Value, json};

use super::client::{Edition, Jira, is_named};
use crate::common::unless_status;

/// By key, with the name that a project's settings show.
const PERMISSIONS: [(&str, &str); 6] = [
    ("BROWSE_PROJECTS", "Browse projects"),
    ("CREATE_ISSUES", "Create issues"),
    ("EDIT_ISSUES", "Edit issues"),
    ("ADD_COMMENTS", "Add comments"),
    ("TRANSITION_ISSUES", "Transition issues"),
    ("ASSIGN_ISSUES", "Assign issues"),
];
/// A label carries the incident's id.
const FIELDS_WRITTEN: [&str; 2] = ["description", "labels"];
/// Jira fills in the reporter, though its metadata says that it has no default.
const FIELDS_ALWAYS_THERE: [&str; 4] = ["project", "issuetype", "summary", "reporter"];

impl Jira {
    pub(super) async fn check_project(
        &self,
        project: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let found = match self.get(&format!("project/{project}"), json!({}), deadline).await {
            Err(error) if error.reason.contains("scope does not match") => {
                let fix = "make one with read:jira-work and write:jira-work";
                checkup.add("missing_scope", "the token lacks the scope read:jira-work", fix);
                return Ok(());
            }
            found => unless_status(&[404], found)?,
        };
        if found.is_none() {
            let problem = format!("there is no project {project}, or the account cannot browse it");
            checkup.add("no_project", problem, "set TrackerProject to a project's key");
            return Ok(());
        }
        checkup.confirm("the secret is accepted, and the project exists");
        if self.check_permissions(project, checkup, deadline).await? {
            self.check_create_screen(project, checkup, deadline).await?;
        }
        self.check_assignee(project, checkup, deadline).await?;
        self.check_resolution(checkup, deadline).await?;
        checkup.cannot_verify("the edit screen and the transitions, which only an issue shows");
        if self.site.contains("/ex/jira/") {
            checkup.cannot_verify("that the token has the scope write:jira-work");
        }
        Ok(())
    }

    /// Returns whether it may create issues, without which Jira shows no create screen.
    async fn check_permissions(
        &self,
        project: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<bool, SendError> {
        let keys = PERMISSIONS.map(|(key, _)| key).join(",");
        let query = json!({"projectKey": project, "permissions": keys});
        let granted = self.get("mypermissions", query, deadline).await?;
        let has = |key: &str| granted["permissions"][key]["havePermission"] == true;
        let is_needed = |key: &str| key != "ASSIGN_ISSUES" || self.config.assignee.is_some();
        let lacking = PERMISSIONS.into_iter().filter(|(key, _)| is_needed(key) && !has(key));
        let lacking: Vec<_> = lacking.map(|(_, name)| name).collect();
        if lacking.is_empty() {
            checkup.confirm("the account has every permission that it needs");
        } else {
            let problem = format!("the account lacks: {}", lacking.join(", "));
            checkup.add("missing_scope", problem, "grant that in the project's permissions");
        }
        Ok(has("CREATE_ISSUES"))
    }

    async fn check_create_screen(
        &self,
        project: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let path = format!("issue/createmeta/{project}/issuetypes");
        let types = self.get(&path, json!({"maxResults": 200}), deadline).await?;
        let (types, wanted) = (items(&types, "issueTypes"), self.issue_type());
        let Some(id) =
            types.iter().find(|it| is_named(it, wanted)).and_then(|it| it["id"].as_str())
        else {
            let fix = format!("set TRACKER_ISSUE_TYPE to one of: {}", names_and_ids(types));
            checkup.add("no_issue_type", format!("the project has no issue type {wanted}"), fix);
            return Ok(());
        };
        checkup.confirm(format!("the issue type {wanted} exists"));

        let screen =
            self.get(&format!("{path}/{id}"), json!({"maxResults": 200}), deadline).await?;
        let fields = items(&screen, "fields");
        let extra = self.config.fields.keys().map(String::as_str);
        let written: Vec<_> = FIELDS_WRITTEN.into_iter().chain(extra).collect();
        for name in written.iter().filter(|name| fields.iter().all(|it| it["fieldId"] != **name)) {
            let problem = format!("the field {name} is not on the create screen of {wanted}");
            checkup.add("missing_field", problem, "add it to that screen");
        }
        for field in
            fields.iter().filter(|it| it["required"] == true && it["hasDefaultValue"] != true)
        {
            let id = field["fieldId"].as_str().unwrap_or_default();
            let is_assigned = id == "assignee" && self.config.assignee.is_some();
            if !(is_assigned || written.contains(&id) || FIELDS_ALWAYS_THERE.contains(&id)) {
                let problem = format!("{wanted} requires {}", field["name"].as_str().unwrap_or(id));
                checkup.add("required_field", problem, format!("give {id} in TRACKER_FIELDS"));
            }
        }
        Ok(())
    }

    async fn check_assignee(
        &self,
        project: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let Some(assignee) = &self.config.assignee else { return Ok(()) };
        let (asked_by, known_by) = match self.edition {
            Edition::Cloud => ("accountId", "accountId"),
            Edition::DataCenter => ("username", "name"),
        };
        let query = json!({"project": project, asked_by: assignee});
        let found = self.get("user/assignable/search", query, deadline).await;
        // A scoped token needs a further scope for this, which nothing else does.
        let Some(users) = unless_status(&[401, 403], found)? else {
            checkup.cannot_verify("the assignee, since the token may not look users up");
            return Ok(());
        };
        let is_assignee = |user: &Value| {
            user[known_by].as_str().is_some_and(|it| it.eq_ignore_ascii_case(assignee))
        };
        if users.as_array().is_some_and(|users| users.iter().any(is_assignee)) {
            checkup.confirm(format!("{assignee} can be assigned"));
        } else {
            let fix = format!("set TRACKER_ASSIGNEE to the {asked_by} of an assignable user");
            checkup.add("no_assignee", format!("{assignee} cannot be assigned there"), fix);
        }
        Ok(())
    }

    async fn check_resolution(
        &self,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let Some(wanted) = &self.config.close_resolution else { return Ok(()) };
        let resolutions = self.get("resolution", json!({}), deadline).await?;
        let resolutions = resolutions.as_array().map(Vec::as_slice).unwrap_or_default();
        if !resolutions.iter().any(|it| is_named(it, wanted)) {
            let fix =
                format!("set TRACKER_CLOSE_RESOLUTION to one of: {}", names_and_ids(resolutions));
            checkup.add("no_resolution", format!("there is no resolution {wanted}"), fix);
        }
        Ok(())
    }

    async fn get(&self, path: &str, query: Value, deadline: &Deadline) -> Result<Value, SendError> {
        self.call(Method::GET, path, query, deadline).await?.json()
    }
}

/// Cloud names the list of a page after its items, and Data Center calls it `values`.
fn items<'p>(page: &'p Value, name: &str) -> &'p [Value] {
    page[name].as_array().or(page["values"].as_array()).map(Vec::as_slice).unwrap_or_default()
}

/// `Task (10002), Bug (10004)`
fn names_and_ids(items: &[Value]) -> String {
    let describe = |it: &Value| Some(format!("{} ({})", it["name"].as_str()?, it["id"].as_str()?));
    items.iter().filter_map(describe).collect::<Vec<_>>().join(", ")
}
