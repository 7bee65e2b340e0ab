"""What all stand-ins share, so that one suite can drive any of them."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from harness.serving import Request, Response, Server

NOT_WRITES = ("/access_tokens", "/graphql")


def length(text: str) -> int:
    """In UTF-16 units, the strictest way that any service counts."""
    return len(text.encode("utf-16-le")) // 2


class RefusalError(Exception):
    def __init__(self, status: int, body: object) -> None:
        is_text = isinstance(body, str)
        self.response = (
            Response(status, str(body).encode()) if is_text else Response.of_json(status, body)
        )


def require(condition: object, status: int, body: object) -> None:
    if not condition:
        raise RefusalError(status, body)


class StandIn(Server):
    # The service's name in DLO_TRACKER or DLO_CHAT.
    kind: str
    # The variables that give its secret: by its id in Secrets Manager, and as it is.
    secret_variables: tuple[str, str]
    token = "standInSecret0123456789"

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self.requests = 0
        # How many of them could have changed something.
        self.writes = 0
        # Replies that are given, in turn, without doing anything.
        self.refusals: deque[Response] = deque()
        # How many writes will take effect and go unanswered.
        self.answers_to_lose = 0
        # What a proxy says in place of a lost answer. With None, the connection is dropped.
        self.proxy_answer: Response | None = None

    def handle(self, request: Request) -> Response | None:
        with self._lock:
            self.requests += 1
            if self.refusals:
                return self.refusals.popleft()
            try:
                response = self.act(request)
            except RefusalError as refusal:
                return self.finish(request, refusal.response)
            is_write = request.method != "GET" and not request.path.endswith(NOT_WRITES)
            self.writes += is_write
            if self.answers_to_lose and is_write:
                self.answers_to_lose -= 1
                return self.proxy_answer
            return self.finish(request, response)

    def finish(self, request: Request, response: Response) -> Response:
        """Adds what the service says in every reply."""
        return response

    def variables(self) -> dict[str, str]:
        raise NotImplementedError

    def act(self, request: Request) -> Response:
        raise NotImplementedError

    def secret(self) -> str:
        return self.token

    def rate_limit(self, seconds: int) -> Response:
        return Response(429, b"slow down", {"Retry-After": str(seconds)})


@dataclass
class Issue:
    number: int
    url: str
    project: str
    title: str
    # As it was sent: text, or an Atlassian document.
    body: Any
    fields: dict[str, Any]
    comments: list[Any] = field(default_factory=list)
    # "open", "done" or "declined".
    state: str = "open"
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    closed_at: datetime | None = None
    is_deleted: bool = False
    is_locked: bool = False
    moved_to: "Issue | None" = None

    def set_state(self, state: str) -> None:
        self.state, self.closed_at = state, None if state == "open" else datetime.now(UTC)

    def add_note(self, note: str) -> None:
        if isinstance(self.body, str):
            self.body = f"{self.body}\n\n{note}".replace("\n", "\r\n")
        else:
            self.body["content"].append(
                {"type": "paragraph", "content": [{"type": "text", "text": note}]}
            )

    def edit(self, old: str, new: str) -> None:
        self.body = json.loads(json.dumps(self.body).replace(old, new, 1))

    @property
    def text(self) -> str:
        return text_of(self.body)


def text_of(node: Any) -> str:
    if isinstance(node, str):
        return node
    return str(node.get("text", "")) + "".join(map(text_of, node.get("content", [])))


class Tracker(StandIn):
    project = "acme/shop"
    secret_variables = ("DLO_TRACKER_SECRET", "DLO_TRACKER_TOKEN")

    def __init__(self) -> None:
        super().__init__()
        self.issues: list[Issue] = []
        # While this is set, a search or a listing misses every issue.
        self.is_lagging = False
        # Those who can be assigned.
        self.people = {"42"}

    def variables(self) -> dict[str, str]:
        return {
            "DLO_TRACKER": self.kind,
            "DLO_TRACKER_URL": self.url,
            "DLO_TRACKER_PROJECT": self.project,
        }

    def page(self, project: str, number: int) -> str:
        return f"https://{self.kind}.example/{project}/issues/{number}"

    def create(self, project: str, title: str, body: Any, fields: dict[str, Any]) -> Issue:
        number = len(self.issues) + 1
        self.issues.append(Issue(number, self.page(project, number), project, title, body, fields))
        return self.issues[-1]

    def move(self, issue: Issue) -> None:
        issue.moved_to = self.create(f"{self.project}2", issue.title, issue.body, issue.fields)

    def listed(self, project: str) -> list[Issue]:
        shown = (it for it in self.issues if not it.is_deleted and not self.is_lagging)
        return [it for it in shown if it.project == project]

    def numbered(self, number: str, deleted_status: int = 404) -> Issue:
        require(0 < int(number) <= len(self.issues), 404, {"message": "Not Found"})
        issue = self.issues[int(number) - 1]
        require(not issue.is_deleted, deleted_status, {"message": "This issue is gone"})
        return issue


class Channel(StandIn):
    secret_variables = ("DLO_CHAT_SECRET", "DLO_CHAT_WEBHOOK_URL")

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[dict[str, Any]] = []

    def variables(self) -> dict[str, str]:
        return {"DLO_CHAT": self.kind}

    def texts(self) -> list[str]:
        return [self.read(message) for message in self.messages]

    def notified(self, message: dict[str, Any]) -> set[str]:
        """The people and groups whose phones this message would ring."""
        raise NotImplementedError

    def read(self, message: dict[str, Any]) -> str:
        raise NotImplementedError
