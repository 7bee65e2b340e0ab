"""The fake SQS and S3 of tests/fake, as a process."""

import contextlib
import json
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.local_aws import LocalAws
from harness.paths import binary
from harness.serving import server_process


class Fake(LocalAws):
    def set_faults(self, **faults: float) -> None:
        self._control("faults", faults)

    def fill(self, queue: str, letters: int, **options: object) -> None:
        """Adds generated orders of about 1 KB."""
        self._control("fill", {"queue": queue, "letters": letters, **options})

    def restore(self, queue: str, letters: list[dict[str, Any]]) -> None:
        """Adds letters, given as lines of a segment, with their own ids and system attributes."""
        self._control("restore", {"queue": queue, "letters": letters})

    def take_requests(self) -> dict[str, int]:
        """By operation, since any of these methods was last called."""
        return self._control("requests", {})

    def _control(self, command: str, settings: object) -> dict[str, int]:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.url}/_fake/{command}", json.dumps(settings).encode()) as reply:
            return dict(json.load(reply))


@contextlib.contextmanager
def start(home: Path, seed: int = 0, profile: str = "debug") -> Iterator[Fake]:
    with server_process(binary("dlo-fake", profile), str(seed)) as url:
        yield Fake(url, home)
