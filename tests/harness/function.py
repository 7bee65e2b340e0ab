"""One function's real binary, run as Lambda runs it, so that a test can time and kill it."""

import json
import queue
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Self

from harness.paths import binary
from harness.serving import Request, Response, Server


class InvocationError(Exception):
    """The function returned an error, or its process ended."""


class Function(Server):
    """Serves Lambda's runtime API to one process."""

    # What it is invoked as. An alias comes after one more colon.
    arn = "arn:aws:lambda:us-east-1:0:function:local"

    def __init__(self, program: str | Path, environment: dict[str, str]) -> None:
        super().__init__()
        self._program = program if isinstance(program, Path) else binary(program)
        self._environment = environment | {
            "AWS_LAMBDA_RUNTIME_API": self.address,
            "AWS_LAMBDA_FUNCTION_NAME": self._program.name,
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "1024",
            "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
        }
        self._events: queue.Queue[tuple[object, float] | None] = queue.Queue()
        self._replies: queue.Queue[Request] = queue.Queue()

    def __enter__(self) -> Self:
        super().__enter__()
        self._log = tempfile.NamedTemporaryFile()
        self.process = subprocess.Popen(
            [self._program],
            env=self._environment,
            stdout=self._log,
            stderr=self._log,
            # So that Ctrl-C does not end it in the middle of an invocation that a thread awaits.
            process_group=0,
        )
        return self

    def __exit__(self, *details: object) -> None:
        self.kill()
        self._events.put(None)
        self._log.close()
        super().__exit__(*details)

    def handle(self, request: Request) -> Response | None:
        if request.method == "POST":
            self._replies.put(request)
            return Response(202)
        if (invocation := self._events.get()) is None:
            return None
        event, seconds = invocation
        response = Response.of_json(200, event)
        response.headers |= {
            "Lambda-Runtime-Aws-Request-Id": "request",
            "Lambda-Runtime-Deadline-Ms": str(int((time.time() + seconds) * 1000)),
            "Lambda-Runtime-Invoked-Function-Arn": self.arn,
        }
        return response

    def invoke(self, event: object = None, seconds: float = 60) -> Any:
        self._events.put(({} if event is None else event, seconds))
        while self.process.poll() is None:
            try:
                reply = self._replies.get(timeout=0.05)
            except queue.Empty:
                continue
            if reply.path.endswith("/error"):
                raise InvocationError(reply.body.decode())
            return json.loads(reply.body)
        raise InvocationError(f"exit status {self.process.returncode}:\n{self.log()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def log(self) -> str:
        return Path(self._log.name).read_text()

    def metrics(self) -> list[dict[str, Any]]:
        return [line for line in map(json.loads, self.log().splitlines()) if "_aws" in line]
