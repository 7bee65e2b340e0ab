"""GitLab's issues, which run any line that starts with `/` as a quick action."""

from typing import Any
from urllib.parse import unquote

from harness.serving import Request, Response
from harness.stand_ins.base import Issue, Tracker, length, require

PROJECT_ID = 278
# An issue's id is not its number within the project.
FIRST_ID = 9_000


class GitLab(Tracker):
    kind = "gitlab"

    def __init__(self) -> None:
        super().__init__()
        self.scopes = ["api"]
        self.access_level = 20
        self.is_renamed = False
        # On a paid plan, "declined" is a status that only GraphQL shows. Otherwise it is a label.
        self.has_statuses = False
        self.labels: list[str] = []

    def act(self, request: Request) -> Response:
        require(
            request.headers["PRIVATE-TOKEN"] == self.token, 401, {"message": "401 Unauthorized"}
        )
        fields = request.json() if request.body else {}
        if request.route == "/api/graphql":
            return Response.of_json(200, self.status_of(fields["variables"]["id"]))
        if request.route == "/api/v4/personal_access_tokens/self":
            return Response.of_json(200, {"scopes": self.scopes, "expires_at": "2031-01-01"})

        project, *rest = request.route.removeprefix("/api/v4/projects/").split("/")
        is_known = unquote(project) in (self.project, str(PROJECT_ID))
        require(is_known, 404, {"message": "404 Project Not Found"})
        is_old_path = self.is_renamed and project != str(PROJECT_ID)
        moved = {"message": "Non GET methods are not allowed for moved projects"}
        require(request.method == "GET" or not is_old_path, 405, moved)
        match rest:
            case []:
                access = {"project_access": {"access_level": self.access_level}}
                return Response.of_json(200, {"id": PROJECT_ID, "permissions": access})
            case ["members", "all", user]:
                require(user in self.people, 404, {"message": "404 Not found"})
                return Response.of_json(200, {"id": int(user)})
        require(rest[0] == "issues", 404, {"error": "404 Not Found"})
        return self.act_on_issues(request, rest[1:], fields)

    def act_on_issues(self, request: Request, rest: list[str], fields: dict[str, Any]) -> Response:
        require(length(fields.get("title", "")) <= 255, 400, {"message": "title is too long"})
        require(isinstance(fields.get("labels", ""), str), 400, {"error": "labels is invalid"})
        if not rest and request.method == "GET":
            term = request.query.get("search", "")
            found = [it for it in self.listed(self.project) if term in it.body]
            return Response.of_json(200, [self.described(it) for it in found])
        if not rest:
            if str(fields.get("assignee_id")) not in self.people:
                fields.pop("assignee_id", None)
            issue = self.create(self.project, fields["title"], fields["description"], fields)
        else:
            issue = self.numbered(rest[0])
        issue.body = fields.get("description", issue.body)
        if rest[1:] == ["notes"]:
            require(not issue.is_locked, 403, {"message": "403 Forbidden"})
            issue.comments.append(fields["body"])
        text = fields.get("description", fields.get("body", ""))
        if fields.get("state_event") == "close" or "\n/close" in f"\n{text}".lower():
            issue.set_state("done")
        if fields.get("state_event") == "reopen":
            issue.set_state("open")
        return Response.of_json(201 if request.method == "POST" else 200, self.described(issue))

    def status_of(self, global_id: str) -> dict[str, Any]:
        if not self.has_statuses:
            return {"errors": [{"message": "No such type WorkItemWidgetStatus"}]}
        number = int(global_id.removeprefix("gid://gitlab/WorkItem/")) - FIRST_ID
        status = {
            "open": {"name": "To do", "category": "to_do"},
            "done": {"name": "Done", "category": "done"},
            "declined": {"name": "Shelved", "category": "canceled"},
        }[self.numbered(str(number)).state]
        return {"data": {"workItem": {"widgets": [{}, {"status": status}]}}}

    def described(self, issue: Issue) -> dict[str, Any]:
        has_label = issue.state == "declined" and not self.has_statuses
        return {
            "id": FIRST_ID + issue.number,
            "iid": issue.number,
            "project_id": PROJECT_ID,
            "web_url": issue.url,
            "description": issue.body,
            "state": "opened" if issue.state == "open" and not issue.moved_to else "closed",
            "labels": self.labels + ["workflow::Won't fix"] * has_label,
            "assignees": [{"id": issue.fields["assignee_id"]}]
            if "assignee_id" in issue.fields
            else [],
            "discussion_locked": issue.is_locked or None,
            "closed_at": issue.closed_at and issue.closed_at.isoformat(),
            "moved_to_id": issue.moved_to and issue.moved_to.number,
        }
