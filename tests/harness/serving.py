"""Small HTTP servers on loopback, and waiting for things."""

import contextlib
import json
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import parse_qsl, urlsplit

T = TypeVar("T")


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def route(self) -> str:
        return urlsplit(self.path).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.path).query))

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of_json(cls, status: int, value: object) -> Self:
        return cls(status, json.dumps(value).encode(), {"Content-Type": "application/json"})


class Server:
    """Answers with `handle`. A reply of None drops the connection."""

    def __init__(self) -> None:
        handle = self.handle

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self) -> None:
                with contextlib.suppress(ConnectionError):
                    super().handle()

            def answer(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                response = handle(Request(self.command, self.path, self.headers, body))
                if response is None:
                    self.close_connection = True
                    return
                self.send_response_only(response.status)
                for name, value in {
                    **response.headers,
                    "Content-Length": len(response.body),
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(response.body)

            do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer

            def log_message(self, format: str, *args: object) -> None:
                pass

        class Listener(ThreadingHTTPServer):
            request_queue_size = 256

        self._listener = Listener(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._listener.server_port}"
        self.url = f"http://{self.address}"

    def handle(self, request: Request) -> Response | None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown()
        self._listener.server_close()


@contextlib.contextmanager
def server_process(*command: str | Path, cwd: Path | None = None) -> Iterator[str]:
    """Runs a server whose first line of output is its URL, and yields that."""
    # In a group of its own, so that on Ctrl-C it outlives the threads that are calling it.
    with subprocess.Popen(
        command, cwd=cwd, stdout=subprocess.PIPE, text=True, process_group=0
    ) as process:
        try:
            assert process.stdout
            if not (url := process.stdout.readline().strip()):
                raise RuntimeError(f"{command[0]} stopped before it was listening")
            yield url
        finally:
            process.kill()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(what: str, probe: Callable[[], T | None], seconds: float = 90) -> T:
    """Returns the first truthy result of `probe`."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:.0f} s for {what}")
        time.sleep(0.1)
    return result
