"""Stand-ins for what runs a consumer: Lambda's runtime API, and a container that is fed batches."""

import json
import queue
import signal
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .output import Output
from .platform_lines import Ending, Format, around
from .recording import Event, Message

# Starts the consumer, with these variables added to its environment.
Start = Callable[[dict[str, str]], Output]
TIMEOUT_SECONDS = 3
START_SECONDS = 60


def sqs_event(batch: list[Message]) -> str:
    common = {"receiptHandle": "AQEB", "attributes": {}, "eventSource": "aws:sqs"}
    return json.dumps(
        {"Records": [{"messageId": it.id, "body": it.body, **common} for it in batch]}
    )


class RuntimeApi(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), RuntimeRequest)
        self.invocations: queue.Queue[tuple[str, str]] = queue.Queue()
        self.is_waiting = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class RuntimeRequest(BaseHTTPRequestHandler):
    server: RuntimeApi

    def do_GET(self) -> None:
        self.server.is_waiting.set()
        request_id, event = self.server.invocations.get()
        self.send_response(200)
        self.send_header("Lambda-Runtime-Aws-Request-Id", request_id)
        self.send_header("Lambda-Runtime-Deadline-Ms", str(int(time.time() + 3) * 1000))
        self.send_header("Lambda-Runtime-Invoked-Function-Arn", "orders")
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(event)))
        self.end_headers()
        self.wfile.write(event.encode())

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(202)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


class Function:
    def __init__(self, start: Start, form: Format) -> None:
        self.start = start
        self.form = form
        self.cold_start()

    def cold_start(self) -> None:
        self.api = RuntimeApi()
        self.output = self.start({"AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{self.api.server_port}"})
        if not self.api.is_waiting.wait(START_SECONDS):
            raise RuntimeError(f"the runtime did not start: {self.output.take(0)}")

    def __call__(self, batch: list[Message], request_id: str) -> list[Event]:
        self.api.is_waiting.clear()
        started = time.time()
        self.api.invocations.put((request_id, sqs_event(batch)))
        has_returned = self.api.is_waiting.wait(TIMEOUT_SECONDS)
        events = self.output.take(started)
        endings: dict[int | None, Ending] = {None: "timeout", -signal.SIGKILL: "killed"}
        ending = "returned" if has_returned else endings.get(self.output.process.poll(), "exited")
        if not has_returned:
            self.output.stop()
            self.cold_start()
        return around(events, request_id, self.form, ending)


class Container:
    """The consumer reads a batch from each line of its input, and prints READY between them."""

    def __init__(self, start: Start, wrap: Callable[[str], str] = str) -> None:
        self.output = start({})
        self.wrap = wrap
        self.until_ready(0)

    def __call__(self, batch: list[Message], _: str) -> list[Event]:
        stdin = self.output.process.stdin
        assert stdin
        started = time.time()
        stdin.write(f"{sqs_event(batch)}\n".encode())
        stdin.flush()
        return [(offset, self.wrap(text)) for offset, text in self.until_ready(started)]

    def until_ready(self, since: float) -> list[Event]:
        deadline = time.time() + START_SECONDS
        while not any(text == "READY" for _, text in self.output.events):
            if time.time() > deadline or self.output.process.poll() is not None:
                raise RuntimeError(f"the consumer stopped: {self.output.take(0)}")
            time.sleep(0.02)
        return [event for event in self.output.take(since) if event[1] != "READY"]


def firelens(line: str) -> str:
    return json.dumps({"container_name": "orders", "source": "stdout", "log": line})
