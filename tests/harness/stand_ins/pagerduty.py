"""PagerDuty's Events API, in which a trigger joins an open alert or else opens a new one."""

from dataclasses import dataclass
from typing import Any

from harness.serving import Request, Response
from harness.stand_ins.base import StandIn, length, require

SEVERITIES = ("critical", "error", "warning", "info")


@dataclass
class Alert:
    """Each of these woke someone."""

    event: dict[str, Any]
    is_open: bool = True

    @property
    def summary(self) -> str:
        return str(self.event["payload"]["summary"])


def valid(condition: object, problem: str) -> None:
    require(condition, 400, {"status": "invalid event", "errors": [problem]})


class PagerDuty(StandIn):
    token = "standInSecret0123456789abcdef012"
    secret_variables = ("DLO_PAGER_SECRET", "DLO_PAGER_KEY")

    def __init__(self) -> None:
        super().__init__()
        self.alerts: list[Alert] = []

    def variables(self) -> dict[str, str]:
        return {"DLO_PAGER_URL": f"{self.url}/v2/enqueue"}

    def rate_limit(self, seconds: int) -> Response:
        return Response.of_json(429, {"status": "throttle exceeded"})

    def act(self, request: Request) -> Response:
        require((request.method, request.path) == ("POST", "/v2/enqueue"), 404, "Not Found")
        event = request.json()
        valid(len(request.body) <= 512_000, "Event is too large")
        valid(event["routing_key"] == self.token, "Invalid routing key")
        valid(0 < length(event["dedup_key"]) <= 255, "Length of 'dedup_key' is incorrect")
        valid(event["event_action"] in ("trigger", "resolve"), "'event_action' is invalid")

        alerts = (it for it in self.alerts if it.event["dedup_key"] == event["dedup_key"])
        alert = next((it for it in alerts if it.is_open), None)
        if event["event_action"] == "trigger":
            payload = event["payload"]
            valid(0 < length(payload["summary"]) <= 1_024, "Length of 'summary' is incorrect")
            valid(payload["source"] and payload["severity"] in SEVERITIES, "'payload' is invalid")
            if not alert:
                self.alerts.append(Alert(event))
        elif alert:
            alert.is_open = False
        return Response.of_json(202, {"status": "success", "dedup_key": event["dedup_key"]})
