"""The fake SQS, S3 and CloudWatch Logs of tests/fake, as a process."""

import contextlib
import json
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from harness.local_aws import LocalAws
from harness.paths import binary
from harness.serving import server_process

# The letter of a flood whose order is `ord-N` failed with the cause at `N % causes`.
FLOOD_CAUSES = ("KeyError", "ConnectionRefusedError", "PermissionError")


class Consumer(TypedDict, total=False):
    log_group: str
    deployed_at: str
    timeout_seconds: int
    batching_seconds: int
    batch_size: int
    reports_item_failures: bool
    is_enabled: bool


class Flood(TypedDict, total=False):
    causes: int
    per_second: int
    attempts: int
    visibility_seconds: int
    healthy_lines: int
    logs_ids: bool
    cause_follows_tenant: bool


class Logged(TypedDict):
    """What one invocation logged. `at` is in RFC 3339."""

    group: str
    stream: str
    at: str
    lines: list[str]


class Fake(LocalAws):
    def set_faults(self, **faults: float) -> None:
        self._control("faults", faults)

    def fill(self, queue: str, letters: int, **options: object) -> None:
        """Adds generated orders of about 1 KB."""
        self._control("fill", {"queue": queue, "letters": letters, **options})

    def restore(self, queue: str, letters: list[dict[str, Any]]) -> None:
        """Adds letters, given as lines of a segment, with their own ids and system attributes."""
        self._control("restore", {"queue": queue, "letters": letters})

    def flood(
        self, queue: str, source_arn: str, log_group: str, letters: int, **options: Unpack[Flood]
    ) -> None:
        """Adds letters of one shape with three causes, and their consumer's log."""
        names = {"queue": queue, "source_arn": source_arn, "log_group": log_group}
        self._control("flood", {**names, "letters": letters, **options})

    def add_consumer(self, name: str, source_arn: str, **options: Unpack[Consumer]) -> None:
        """Makes Lambda say that this function reads the queue."""
        self._control("consumer", {"name": name, "source_arn": source_arn, **options})

    def log(self, invocations: list[Logged]) -> None:
        self._control("log", invocations)

    def set_log_access(
        self, group: str, access: Literal["allowed", "denied", "infrequent_access"]
    ) -> None:
        self._control("log_access", {"group": group, "access": access})

    def take_log_calls(self) -> dict[str, int]:
        """To Logs and Lambda, by operation, since this was last called."""
        return dict(self._control("log_calls", {}))

    def log_patterns(self) -> list[str]:
        """Every filter pattern that has been sent."""
        return list(self._control("log_patterns", {}))

    def take_requests(self) -> dict[str, int]:
        """To SQS and S3, by operation, since this or a method that sets the scene was called."""
        return dict(self._control("requests", {}))

    def _control(self, command: str, settings: object) -> Any:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.url}/_fake/{command}", json.dumps(settings).encode()) as reply:
            return json.load(reply)


@contextlib.contextmanager
def start(home: Path, seed: int = 0, profile: str = "debug") -> Iterator[Fake]:
    with server_process(binary("dlo-fake", profile), str(seed)) as url:
        yield Fake(url, home)
