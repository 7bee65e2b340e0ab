"""The time and memory that `dlo ui` takes for its first page."""

import contextlib
import json
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bench.measure import peak_megabytes, stage
from harness import ui
from harness.fake import Fake
from harness.paths import binary

BUCKET = "archive"


@dataclass
class PageLoad:
    seconds: float
    megabytes: float
    requests: int

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.megabytes:4.0f} MB {self.requests:5} requests"


def first_load(cloud: Fake, address: str, expected: str) -> PageLoad:
    """The median of three, each in a new process that has yet to connect."""
    loads = []
    for _ in range(3):
        environment = cloud.environment | {"DLO_BUCKET": BUCKET}
        with ui.start(environment, profile="release", stderr=subprocess.DEVNULL) as page:
            cloud.set_faults(latency_ms=20)
            started = time.perf_counter()
            reply = page.get(address)
            seconds = time.perf_counter() - started
            if expected not in reply.text:
                raise RuntimeError(f"{address} lacks {expected!r}:\n{reply.text}")
            requests = sum(cloud.take_requests().values())
            loads.append(PageLoad(seconds, peak_megabytes(page.process.pid), requests))
    return sorted(loads, key=lambda load: load.seconds)[1]


def dlo(cloud: Fake, *arguments: str) -> str:
    command = [str(binary("dlo", "release")), *arguments, "--bucket", BUCKET]
    return subprocess.check_output(
        command, env=cloud.environment, text=True, stderr=subprocess.PIPE
    )


@contextlib.contextmanager
def swept_queues(count: int, letters: int = 20) -> Iterator[Fake]:
    """Each has a ledger, and so many open letters of four kinds."""
    with stage(0) as empty:
        cloud, names = empty.cloud, [f"queue-{number}-dlq" for number in range(count)]
        assert isinstance(cloud, Fake)
        for name in names:
            cloud.client("sqs").create_queue(QueueName=name)
            cloud.fill(name, letters)
        with ThreadPoolExecutor(20) as pool:
            list(pool.map(lambda name: dlo(cloud, "sweep", name), names))
        yield cloud


@contextlib.contextmanager
def one_incident(letters: int) -> Iterator[tuple[Fake, str]]:
    """Yields the incident's id too."""
    with stage(letters, kinds=1) as filled:
        assert isinstance(filled.cloud, Fake)
        filled.dlo_sweep()
        (incident,) = json.loads(dlo(filled.cloud, "incidents", "--json"))
        yield filled.cloud, incident["id"]
