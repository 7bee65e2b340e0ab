"""GitHub's issues, with each request checked against its OpenAPI description."""

import base64
import json
import time
from typing import Any

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from harness.serving import Request, Response
from harness.specs import github_problems
from harness.stand_ins.base import Issue, Tracker, length, require

REASONS = {"open": None, "done": "completed", "declined": "not_planned"}


class GitHub(Tracker):
    kind = "github"

    def __init__(self) -> None:
        super().__init__()
        self.repository: dict[str, Any] = {"has_issues": True, "private": True}
        # A classic token has these. A fine-grained one has None, and a permission for issues.
        self.scopes: str | None = None
        self.issues_permission = "write"
        # Whether the token reaches any repository but its own: "write", "read" or "none".
        self.elsewhere = "write"

    def finish(self, request: Request, response: Response) -> Response:
        if self.scopes is not None:
            response.headers["X-OAuth-Scopes"] = self.scopes
        return response

    def rate_limit(self, seconds: int) -> Response:
        reset = {
            "x-ratelimit-remaining": "0",
            "x-ratelimit-reset": str(int(time.time()) + seconds + 1),
        }
        return Response(403, b'{"message": "API rate limit exceeded"}', reset)

    def act(self, request: Request) -> Response:
        require(request.headers["User-Agent"], 403, {"message": "No User-Agent"})
        fields = request.json() if request.body else None
        problems = github_problems(request.method, request.route, request.query, fields)
        for name, limit in [("title", 256), ("body", 65_536)]:
            problems += [f"{name} is too long"] * (length((fields or {}).get(name, "")) > limit)
        require(not problems, 422, {"message": "Validation Failed", "errors": problems})
        return self.route(request, fields or {})

    def route(self, request: Request, fields: dict[str, Any]) -> Response:
        require(
            request.headers["Authorization"] == f"Bearer {self.token}",
            401,
            {"message": "Bad credentials"},
        )
        if request.route == "/orgs/acme/issue-types":
            return Response.of_json(200, [{"name": "Bug"}, {"name": "Incident"}])
        _, _, owner, repo, *rest = request.route.split("/")
        project = f"{owner}/{repo}"
        access = self.issues_permission if project == self.project else self.elsewhere
        is_visible = owner == "acme" and (project == self.project or access != "none")
        require(is_visible, 404, {"message": "Not Found"})
        if not rest:
            return Response.of_json(200, self.repository)
        is_allowed = access == "write" or (access, request.method) == ("read", "GET")
        require(is_allowed, 403, {"message": "Resource not accessible by personal access token"})
        match request.method, rest:
            case "GET", ["assignees", login]:
                return Response(204 if login in self.people else 404)
            case "POST", ["issues"]:
                invalid = [{"resource": "Issue", "field": "assignees", "code": "invalid"}]
                is_known = set(fields.get("assignees", [])) <= self.people
                require(is_known, 422, {"message": "Validation Failed", "errors": invalid})
                return self.show(self.create(project, fields["title"], fields["body"], fields), 201)
            case "GET", ["issues"]:
                page, size = int(request.query["page"]), int(request.query["per_page"])
                issues = self.listed(project)[(page - 1) * size : page * size]
                return Response.of_json(200, [self.described(it) for it in issues])
        issue = self.numbered(rest[1], deleted_status=410)
        if moved := issue.moved_to:
            return Response(
                301, headers={"Location": f"/repos/{moved.project}/issues/{moved.number}"}
            )
        if rest[2:] == ["comments"]:
            locked = {"message": "Unable to create comment because issue is locked."}
            require(not issue.is_locked, 403, locked)
            issue.comments.append(fields["body"])
            return Response.of_json(201, {"id": len(issue.comments)})
        issue.body = fields.get("body", issue.body)
        if "state" in fields:
            states = {reason: state for state, reason in REASONS.items()}
            issue.set_state(states.get(fields["state_reason"], "open"))
        return self.show(issue, 200)

    def show(self, issue: Issue, status: int) -> Response:
        return Response.of_json(status, self.described(issue))

    def described(self, issue: Issue) -> dict[str, Any]:
        return {
            "number": issue.number,
            "html_url": issue.url,
            "repository_url": f"{self.url}/repos/{issue.project}",
            "body": issue.body,
            "labels": [{"name": name} for name in issue.fields.get("labels", [])],
            "assignees": [{"login": login} for login in issue.fields.get("assignees", [])],
            "locked": issue.is_locked,
            "state": "open" if issue.state == "open" else "closed",
            "state_reason": REASONS[issue.state],
            "created_at": f"{issue.created_at:%FT%TZ}",
            "closed_at": issue.closed_at and f"{issue.closed_at:%FT%TZ}",
        }


class GitHubApp(GitHub):
    """Gives its token only for a JWT that the app's key has signed."""

    def __init__(self) -> None:
        super().__init__()
        self._key = rsa.generate_private_key(65_537, 2_048)

    def secret(self) -> str:
        pem = self._key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        # With spaces for line breaks, as the console's form leaves it.
        return json.dumps({"app_id": 4711, "private_key": pem.decode().replace("\n", " ")})

    def route(self, request: Request, fields: dict[str, Any]) -> Response:
        if not request.route.endswith(("/installation", "/access_tokens")):
            return super().route(request, fields)
        signed, _, signature = request.headers["Authorization"].split()[1].rpartition(".")
        signature_bytes = base64.urlsafe_b64decode(signature + "==")
        self._key.public_key().verify(
            signature_bytes, signed.encode(), padding.PKCS1v15(), hashes.SHA256()
        )
        claims = json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))
        is_fresh = claims["iat"] <= time.time() < claims["exp"] <= time.time() + 600
        require(is_fresh and claims["iss"] == "4711", 401, {"message": "Bad JWT"})
        if request.method == "GET":
            return Response.of_json(200, {"id": 99})
        require("/99/" in request.route, 404, {"message": "Not Found"})
        return Response.of_json(
            201, {"token": self.token, "permissions": {"issues": self.issues_permission}}
        )
