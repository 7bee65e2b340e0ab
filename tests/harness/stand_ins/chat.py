"""Slack, Teams and Discord."""

import json
import re
from typing import Any

from harness.serving import Request, Response
from harness.stand_ins.base import Channel, length, require


class Slack(Channel):
    kind = "slack"

    def secret(self) -> str:
        return f"{self.url}/services/T000/B000/{self.token}"

    def act(self, request: Request) -> Response:
        require(self.url + request.path == self.secret(), 404, "no_service")
        require(request.json(), 400, "no_text")
        require(self.fits(request.json()), 400, "invalid_blocks")
        self.messages.append(request.json())
        return Response(200, b"ok", {"Content-Type": "text/html"})

    def fits(self, message: dict[str, Any]) -> bool:
        sizes = [length(block["text"]["text"]) for block in message["blocks"]]
        return len(sizes) <= 50 and all(1 <= size <= 3_000 for size in sizes)

    def notified(self, message: dict[str, Any]) -> set[str]:
        return set(re.findall(r"<(?:@|!subteam\^|!)(\w+)>", self.read(message)))

    def read(self, message: dict[str, Any]) -> str:
        return "\n".join(block["text"]["text"] for block in message["blocks"])


class SlackBot(Slack):
    token = "xoxb-standInSecret0123456789"
    secret_variables = ("DLO_CHAT_SECRET", "DLO_CHAT_TOKEN")

    def __init__(self) -> None:
        super().__init__()
        self.scopes = ["chat:write", "channels:read"]
        self.channel: dict[str, Any] = {"id": "C123", "is_member": True, "is_private": False}
        self.allows_threads = True

    def variables(self) -> dict[str, str]:
        return super().variables() | {"DLO_CHAT_API_URL": f"{self.url}/api"}

    def secret(self) -> str:
        return json.dumps({"token": self.token, "channel": "C123"})

    def finish(self, request: Request, response: Response) -> Response:
        response.headers["X-OAuth-Scopes"] = ",".join(self.scopes)
        return response

    def act(self, request: Request) -> Response:
        def expect(condition: object, error: str) -> None:
            require(condition, 200, {"ok": False, "error": error})

        expect(request.headers["Authorization"] == f"Bearer {self.token}", "invalid_auth")
        if request.route == "/api/auth.test":
            return Response.of_json(200, {"ok": True})
        if request.route == "/api/conversations.info":
            expect("channels:read" in self.scopes, "missing_scope")
            expect(request.query["channel"] == self.channel["id"], "channel_not_found")
            return Response.of_json(200, {"ok": True, "channel": self.channel})

        message = request.json()
        expect(request.path == "/api/chat.postMessage", "unknown_method")
        expect("chat:write" in self.scopes, "missing_scope")
        expect(message["channel"] == self.channel["id"], "channel_not_found")
        expect(self.channel["is_member"], "not_in_channel")
        expect(self.fits(message), "invalid_blocks")
        is_reply = "thread_ts" in message
        expect(self.allows_threads or not is_reply, "restricted_action_non_threadable_channel")
        self.messages.append(message | {"ts": f"1772357400.{len(self.messages):06}"})
        return Response.of_json(200, {"ok": True, "channel": "C123", "ts": self.messages[-1]["ts"]})


class Teams(Channel):
    kind = "teams"

    def __init__(self) -> None:
        super().__init__()
        self._idle_days = 0

    def pass_days(self, days: int) -> None:
        self._idle_days += days

    def secret(self) -> str:
        return f"{self.url}/workflows/1/triggers/manual/paths/invoke?sv=1.0&sig={self.token}"

    def act(self, request: Request) -> Response:
        is_signed = self.url + request.path == self.secret()
        require(is_signed and "Authorization" not in request.headers, 401, {"error": "no"})
        require(self._idle_days < 90, 400, {"error": {"code": "WorkflowTriggerIsNotEnabled"}})
        self._idle_days = 0
        (attachment,) = request.json()["attachments"]
        is_card = attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
        # The flow runs after the answer, so a card that it cannot post is lost unseen.
        if is_card and len(request.body) <= 28_000:
            self.messages.append(attachment["content"])
        return Response(202)

    def notified(self, message: dict[str, Any]) -> set[str]:
        text = " ".join(it["text"] for it in message["body"] if it["type"] == "TextBlock")
        entities = message["msteams"].get("entities", [])
        return {it["mentioned"]["id"] for it in entities if it["text"] in text}

    def read(self, message: dict[str, Any]) -> str:
        def run(it: dict[str, Any]) -> str:
            return (
                f"{it['text']} ({it['selectAction']['url']})"
                if "selectAction" in it
                else str(it["text"])
            )

        runs = (block.get("inlines", [block]) for block in message["body"])
        return "\n".join("".join(map(run, line)) for line in runs)


class Discord(Channel):
    kind = "discord"

    def secret(self) -> str:
        return f"{self.url}/api/webhooks/1/{self.token}"

    def rate_limit(self, seconds: int) -> Response:
        return Response.of_json(429, {"message": "Slow down", "retry_after": seconds + 0.25})

    def act(self, request: Request) -> Response:
        require(self.url + request.route == self.secret(), 404, {"message": "Unknown Webhook"})
        if request.method == "GET":
            return Response.of_json(200, {"id": "1", "channel_id": "55", "token": self.token})
        (embed,) = request.json()["embeds"]
        fits = length(embed["title"]) <= 256 and length(embed["description"]) <= 4_096
        if fits:
            self.messages.append(request.json())
        if request.query.get("wait") != "true":
            return Response(204)
        require(fits, 400, {"code": 50035, "message": "Invalid Form Body"})
        return Response.of_json(200, {"id": str(len(self.messages))})

    def notified(self, message: dict[str, Any]) -> set[str]:
        content, allowed = message.get("content", ""), message["allowed_mentions"]
        users = set(re.findall(r"<@(\d+)>", content)) & set(allowed.get("users", []))
        roles = set(re.findall(r"<@&(\d+)>", content)) & set(allowed.get("roles", []))
        crowds = re.findall(r"@(here|everyone)", content) if "everyone" in allowed["parse"] else []
        return users | roles | set(crowds)

    def read(self, message: dict[str, Any]) -> str:
        return "{title}\n{description}".format(**message["embeds"][0])
