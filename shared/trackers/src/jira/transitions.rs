//! Closing and reopening, through whatever workflow the project has.

use dlo_model::ledger::{CloseReason, Ticket};
use dlo_outbound::{Recovery, SendError};
use dlo_runtime::Deadline;
use reqwest::Method;
use serde_json::{Value, json};

use super::client::{Jira, is_named};

const DONE: [&str; 3] = ["Done", "Fixed", "Resolved"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Close(CloseReason),
    Reopen,
}

impl Jira {
    /// Takes the transition that the owner named, or else the one that leads nearest to `goal`.
    pub(super) async fn transition(
        &self,
        ticket: &Ticket,
        goal: Goal,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let path = format!("issue/{}/transitions", ticket.id);
        let with_screens = json!({"expand": "transitions.fields"});
        let offered: Value = self.call(Method::GET, &path, with_screens, deadline).await?.json()?;
        let ranked = (offered["transitions"].as_array().into_iter().flatten())
            .filter_map(|it| Some(((asks_for_more(it), self.distance(it, goal)?), it)));
        let (_, best) = ranked.min_by_key(|(rank, _)| *rank).ok_or_else(|| {
            let reason = "Jira offers no such transition; name one in `DLO_TRACKER_CLOSE_TRANSITION` or `DLO_TRACKER_REOPEN_TRANSITION`";
            SendError::new(reason, Recovery::GiveUp)
        })?;

        let mut request = json!({"transition": {"id": best["id"]}});
        // Jira refuses a resolution unless the transition's screen has the field.
        if let Goal::Close(reason) = goal
            && let Some(allowed) = best["fields"]["resolution"]["allowedValues"].as_array()
            && let Some(resolution) = self.choose_resolution(allowed, reason)
        {
            request["fields"] = json!({"resolution": {"id": resolution["id"]}});
        }
        self.call(Method::POST, &path, request, deadline).await.map(drop)
    }

    /// Nothing, if the transition does not lead there at all.
    fn distance(&self, transition: &Value, goal: Goal) -> Option<u8> {
        let named = match goal {
            Goal::Close(_) => &self.config.close_transition,
            Goal::Reopen => &self.config.reopen_transition,
        };
        if let Some(named) = named {
            return is_named(transition, named).then_some(0);
        }
        let names = [&transition["name"], &transition["to"]["name"]];
        let leads_to = self.config.close_reason(names.into_iter().filter_map(Value::as_str));
        match (goal, transition["to"]["statusCategory"]["key"].as_str()?) {
            (Goal::Close(reason), "done") => Some(u8::from(leads_to != reason)),
            (Goal::Reopen, "new") => Some(0),
            (Goal::Reopen, "indeterminate") => Some(1),
            _ => None,
        }
    }

    fn choose_resolution<'v>(
        &self,
        allowed: &'v [Value],
        reason: CloseReason,
    ) -> Option<&'v Value> {
        let preferred: Vec<_> = match reason {
            CloseReason::Done => {
                self.config.close_resolution.as_deref().into_iter().chain(DONE).collect()
            }
            // We decline only a ticket whose letters another one has.
            CloseReason::Declined => vec!["Duplicate"],
        };
        let by_name =
            preferred.iter().find_map(|name| allowed.iter().find(|it| is_named(it, name)));
        let alike = allowed.iter().find(|it| self.reason_of_resolution(it) == reason);
        by_name.or(alike).or(allowed.first())
    }

    pub(super) fn reason_of_resolution(&self, resolution: &Value) -> CloseReason {
        let names = [&resolution["name"], &resolution["id"]];
        self.config.close_reason(names.into_iter().filter_map(Value::as_str))
    }
}

/// Whether its screen requires a field that we have no value for.
fn asks_for_more(transition: &Value) -> bool {
    let mut fields = transition["fields"].as_object().into_iter().flatten();
    fields.any(|(name, field)| {
        name != "resolution" && field["required"] == true && field["hasDefaultValue"] != true
    })
}
