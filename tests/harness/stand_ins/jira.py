"""Jira Cloud, with each document checked against the ADF schema, and Jira Data Center."""

import base64
import json
import re
from typing import Any

from harness.serving import Request, Response
from harness.specs import adf_problems
from harness.stand_ins.base import Issue, RefusalError, Tracker, length, require

# By id: the name, the category that it leads to, and our word for that.
TRANSITIONS = {
    "11": ("Won't Do", "done", "declined"),
    "21": ("Resolve", "done", "done"),
    "31": ("Reopen", "new", "open"),
}


def valid(condition: object, field: str, problem: object) -> None:
    require(condition, 400, {"errorMessages": [], "errors": {field: problem}})


def with_ids(names: dict[str, str]) -> list[dict[str, str]]:
    return [{"id": key, "name": name} for key, name in names.items()]


class JiraDataCenter(Tracker):
    kind = "jira-dc"
    project = "OPS"
    api = "/jira/rest/api/2/"
    search = "search"
    # What the lists of `createmeta` are called, and what names a user.
    lists = ("values", "values")
    user_key = "name"

    def __init__(self) -> None:
        super().__init__()
        self.required_fields: list[str] = []
        self.screen = ["summary", "description", "labels", "assignee"]
        self.lacks_permissions: list[str] = []
        # By id. A site in another language has other names.
        self.issue_types = {"10002": "Task", "10005": "Incident"}
        self.resolutions = {"10": "Won't Do", "11": "Done"}
        # Whether closing has a screen that requires a resolution. If not, Jira refuses one.
        self.asks_for_resolution = False
        # Each of these sent an e-mail to the watchers.
        self.edits = 0

    def finish(self, request: Request, response: Response) -> Response:
        response.headers["Retry-After"] = "0"
        return response

    def variables(self) -> dict[str, str]:
        return super().variables() | {"DLO_TRACKER_URL": f"{self.url}/jira"}

    def page(self, project: str, number: int) -> str:
        return f"{self.url}/jira/browse/{project}-{number}"

    def authorization(self) -> str:
        return f"Bearer {self.token}"

    def move(self, issue: Issue) -> None:
        issue.project = "OTHER"
        issue.url = self.page(issue.project, issue.number)

    def checked(self, text: Any) -> Any:
        valid(isinstance(text, str) and length(text) <= 32_767, "description", "is not short text")
        return text

    def act(self, request: Request) -> Response:
        require(request.headers["Authorization"] == self.authorization(), 401, "Unauthorized")
        path, sent = request.route.removeprefix(self.api), request.json() if request.body else {}
        match request.method, path.split("/"):
            case "GET", ["search", *_]:
                require(path == self.search, 410, {"errorMessages": ["This API has been removed"]})
                project, label, _ = re.findall(r'"([^"]*)"', request.query["jql"])
                found = [it for it in self.listed(project) if label in it.fields["labels"]]
                return Response.of_json(200, {"issues": [self.described(it) for it in found]})
            case "POST", ["issue"]:
                return Response.of_json(201, self.described(self.submit(sent["fields"])))
            case "GET", ["issue", number]:
                return Response.of_json(200, self.described(self.numbered(number)))
            case "PUT", ["issue", number]:
                require("EDIT_ISSUES" not in self.lacks_permissions, 403, "No permission")
                self.numbered(number).body = self.checked(sent["fields"]["description"])
                self.edits += 1
            case "POST", ["issue", number, "comment"]:
                self.numbered(number).comments.append(self.checked(sent["body"]))
            case "GET", ["issue", _, "transitions"]:
                offered = [self.transition(key, request.query) for key in TRANSITIONS]
                return Response.of_json(200, {"transitions": offered})
            case "POST", ["issue", number, "transitions"]:
                self.numbered(number).set_state(self.state_after(sent))
            case "GET", parts:
                return Response.of_json(200, self.metadata(parts, request.query))
            case _:
                raise RefusalError(404, "Not Found")
        return Response(204)

    def metadata(self, path: list[str], query: dict[str, str]) -> object:
        match path:
            case ["project", key] if key in (self.project, "OTHER"):
                return {"key": key}
            case ["mypermissions"]:
                asked = query["permissions"].split(",")
                has = {it: {"havePermission": it not in self.lacks_permissions} for it in asked}
                return {"permissions": has}
            case ["issue", "createmeta", _, "issuetypes"]:
                return {self.lists[0]: with_ids(self.issue_types)}
            case ["issue", "createmeta", _, "issuetypes", _]:
                required = ["summary", "reporter", *self.required_fields]
                fields = [
                    {"fieldId": it, "name": it.title(), "required": it in required}
                    for it in {*self.screen, *required}
                ]
                return {self.lists[1]: fields}
            case ["user", "assignable", "search"]:
                return [{self.user_key: it} for it in self.people if it in query.values()]
            case ["resolution"]:
                return with_ids(self.resolutions)
        raise RefusalError(404, "Not Found")

    def transition(self, key: str, query: dict[str, str]) -> dict[str, Any]:
        name, category, _ = TRANSITIONS[key]
        offered: dict[str, Any] = {
            "id": key,
            "name": name,
            "to": {"statusCategory": {"key": category}},
        }
        if query.get("expand") == "transitions.fields":
            resolution = {"required": True, "allowedValues": with_ids(self.resolutions)}
            has_screen = self.asks_for_resolution and category == "done"
            offered["fields"] = {"resolution": resolution} if has_screen else {}
        return offered

    def state_after(self, sent: dict[str, Any]) -> str:
        require("TRANSITION_ISSUES" not in self.lacks_permissions, 400, "That is not a valid step")
        _, category, state = TRANSITIONS[sent["transition"]["id"]]
        resolution = sent.get("fields", {}).get("resolution")
        if not (self.asks_for_resolution and category == "done"):
            valid(not resolution, "resolution", "is not on the appropriate screen, or unknown")
            return state
        valid(resolution, "resolution", "Resolution is required.")
        return {"10": "declined", "11": "done"}[resolution["id"]]

    def submit(self, fields: dict[str, Any]) -> Issue:
        summary = fields["summary"]
        valid(length(summary) <= 255 and "\n" not in summary, "summary", "is not one short line")
        valid(all(" " not in label for label in fields["labels"]), "labels", "cannot have spaces")
        for name in self.required_fields:
            valid(name in fields, name, "is required")
        ((key, given),) = fields["issuetype"].items()
        is_known = any(it[key] == given for it in with_ids(self.issue_types))
        valid(is_known, "issuetype", "Specify a valid issue type")
        assignee = fields.get("assignee", {}).get(self.user_key)
        valid(assignee in (None, *self.people), "assignee", "The user cannot be assigned issues.")
        return self.create(
            fields["project"]["key"], summary, self.checked(fields["description"]), fields
        )

    def described(self, issue: Issue) -> dict[str, Any]:
        declined, done = with_ids(self.resolutions)
        resolution = {"open": None, "done": done, "declined": declined}
        fields = {
            "description": issue.body,
            "status": {"statusCategory": {"key": "new" if issue.state == "open" else "done"}},
            "resolution": resolution[issue.state],
            "resolutiondate": issue.closed_at and f"{issue.closed_at:%FT%T.000%z}",
        }
        return {"id": str(issue.number), "key": f"{issue.project}-{issue.number}", "fields": fields}


class JiraCloud(JiraDataCenter):
    """As a scoped token reaches it: through the gateway, which is not the site that people open."""

    kind = "jira"
    api = "/ex/jira/cloud-id/rest/api/3/"
    search = "search/jql"
    lists = ("issueTypes", "fields")
    user_key = "accountId"

    def act(self, request: Request) -> Response:
        if request.headers["Authorization"] == self.authorization():
            return super().act(request)
        # It takes the caller for an anonymous one, who can see nothing.
        if "/search" in request.route:
            return Response.of_json(200, {"issues": []})
        valid(request.method != "POST", "project", "Specify a valid project ID or key")
        raise RefusalError(404, {"errorMessages": ["It does not exist, or you may not see it."]})

    def finish(self, request: Request, response: Response) -> Response:
        if request.headers["Authorization"] != self.authorization():
            response.headers["X-Seraph-LoginReason"] = "AUTHENTICATED_FAILED"
        return response

    def variables(self) -> dict[str, str]:
        return super().variables() | {
            "DLO_TRACKER_URL": f"{self.url}/ex/jira/cloud-id",
            "DLO_TRACKER_BROWSE_URL": "https://jira.example",
        }

    def page(self, project: str, number: int) -> str:
        return f"https://jira.example/browse/{project}-{number}"

    def secret(self) -> str:
        return json.dumps({"email": "bot@example.org", "token": self.token})

    def authorization(self) -> str:
        return "Basic " + base64.b64encode(f"bot@example.org:{self.token}".encode()).decode()

    def checked(self, text: Any) -> Any:
        problems = adf_problems(text)
        valid(not problems, "description", problems)
        compact = json.dumps(text, separators=(",", ":"), ensure_ascii=False)
        valid(length(compact) <= 32_767, "description", "CONTENT_LIMIT_EXCEEDED")
        return text
