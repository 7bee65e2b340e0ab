"""Stands between a binary and the local AWS, to watch its calls and to break them."""

import http.client
import re
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

from harness.serving import Request, Response, Server

Forward = Callable[[], Response]
Interceptor = Callable[[str, Request, Forward], Response | None]


class Proxy(Server):
    def __init__(self, upstream: str) -> None:
        super().__init__()
        self._upstream = urlsplit(upstream).netloc
        self.steps: list[str] = []
        self.intercept: Interceptor = lambda _step, _request, forward: forward()

    def handle(self, request: Request) -> Response | None:
        step = name_of(request)
        self.steps.append(step)
        return self.intercept(step, request, lambda: self.forward(request))

    def forward(self, request: Request) -> Response:
        connection = http.client.HTTPConnection(self._upstream)
        try:
            headers = dict(request.headers.items()) | {"content-length": str(len(request.body))}
            connection.request(request.method, request.path, request.body, headers)
            reply = connection.getresponse()
            framing = ("content-length", "transfer-encoding", "connection")
            kept = {
                name: value for name, value in reply.getheaders() if name.lower() not in framing
            }
            return Response(reply.status, reply.read(), kept)
        finally:
            connection.close()

    def deny(self, denied: Callable[[str], bool]) -> None:
        """Answers the chosen steps as IAM would."""

        def intercept(step: str, request: Request, forward: Forward) -> Response:
            if not denied(step):
                return forward()
            if "X-Amz-Target" in request.headers:
                return Response.of_json(403, {"__type": "AccessDeniedException", "message": "no"})
            return Response(403, b"<Error><Code>AccessDenied</Code><Message>no</Message></Error>")

        self.intercept = intercept


def name_of(request: Request) -> str:
    """`ReceiveMessage`, `PUT letters`, `PUT index`, `GET counts` and so on."""
    if target := request.headers["X-Amz-Target"]:
        return target.split(".")[-1]
    match unquote(urlsplit(request.path).path).split("/")[2:]:
        case ["ledgers", _queue, document, *_]:
            return f"{request.method} {document.removesuffix('.json')}"
        case ["actions", _queue, _job, document]:
            return f"{request.method} {document.split('.')[0]}"
        case ["actions", *_] if re.search(
            rb'"kind":\{?"(approve|watch_wave|pass_waves|cancel|end)"', request.body
        ):
            return "PUT job"
        case ["letters" | "actions" as folder, *_]:
            return f"{request.method} {folder}"
    return f"{request.method} bucket"
