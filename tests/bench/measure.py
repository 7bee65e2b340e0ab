"""One contender on one freshly filled queue."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import fake
from harness.function import Function
from harness.local_aws import LocalAws
from harness.paths import as_deployed, binary

# Dollars for a million requests, in us-east-1.
PRICES = {"S3 PUT": 5.0, "S3 LIST": 5.0, "S3 GET": 0.4, "S3 POST": 0.0}


def dollars_for(requests: dict[str, int], sqs_price: float = 0.4) -> float:
    return sum(PRICES.get(name, sqs_price) * count for name, count in requests.items()) / 1e6


@dataclass
class Result:
    letters: int
    seconds: float
    cpu: float
    megabytes: float
    requests: dict[str, int]
    sqs_price: float = 0.4

    @property
    def rate(self) -> float:
        return self.letters / self.seconds

    @property
    def request_count(self) -> int:
        return sum(self.requests.values())

    @property
    def requests_per_thousand(self) -> float:
        return self.request_count * 1_000 / self.letters

    @property
    def dollars_per_million(self) -> float:
        return dollars_for(self.requests, self.sqs_price) * 1e6 / self.letters

    def footprint(self) -> str:
        return f"{self.request_count:4} requests {self.seconds:5.2f} s {self.megabytes:3.0f} MB"

    def __str__(self) -> str:
        used = f"{self.seconds:6.2f} s {self.cpu:6.2f} s CPU {self.rate:7,.0f}/s "
        charged = (
            f" {self.requests_per_thousand:6.1f} requests per 1,000 "
            f"${self.dollars_per_million:.3f} per million"
        )
        return f"{used}{self.megabytes:4.0f} MB{charged if self.requests else ''}"


@dataclass
class Stage:
    cloud: LocalAws
    url: str
    letters: int

    def command(self, *command: object) -> Result:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), env=self.cloud.environment, stdout=subprocess.DEVNULL
        )
        megabytes = 0.0
        # The peak in `wait4` would be this process's own, from before the exec.
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            megabytes = peak_megabytes(process.pid) or megabytes
            time.sleep(0.001 if self.letters == 0 else 0.02)
        if ended[1] != 0:
            raise RuntimeError(f"{command} failed")
        return self._result(started, ended[2].ru_utime + ended[2].ru_stime, megabytes)

    def floor(self, workers: int) -> Result:
        return self.command(as_deployed("floor"), self.url, workers)

    def boto3(self, style: str, threads: int) -> Result:
        return self.command(
            sys.executable, Path(__file__).with_name("boto3_archiver.py"), style, self.url, threads
        )

    def dlo_sweep(self) -> Result:
        options = ["--mode", "drain", "--bucket", "archive"]
        return self.command(binary("dlo", "release"), "sweep", self.url, *options)

    def create_source(self) -> str:
        """Creates a queue that dead-letters into this one, and returns its URL."""
        arn = self.cloud.attributes(self.url)["QueueArn"]
        policy = json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": 5})
        sqs = self.cloud.client("sqs")
        created = sqs.create_queue(QueueName="orders", Attributes={"RedrivePolicy": policy})
        return str(created["QueueUrl"])

    def dlo_redrive(self, to: str, rate: int) -> Result:
        options = ["--to", to, "--rate", rate, "--no-canary", "--yes", "--bucket", "archive"]
        result = self.command(binary("dlo", "release"), "redrive", self.url, *options)
        if (sent := sum(self.cloud.depth(to))) != self.letters:
            raise RuntimeError(f"{sent} letters were sent")
        return result

    def ours(self, mode: str = "drain", event: object = None) -> Result:
        variables = {"DLO_BUCKET": "archive", "DLO_QUEUES": self.url, "DLO_MODE": mode}
        function = Function(as_deployed("archive-to-s3"), self.cloud.environment | variables)
        started = time.perf_counter()
        with function:
            (report,) = function.invoke(event, seconds=900)["queues"]
            if (report["new"], report["complete"]) != (self.letters, True):
                raise RuntimeError(f"the sweep fell short: {report}")
            pid = function.process.pid
            kept = self.letters if mode == "keep" else 0
            return self._result(started, cpu_seconds(pid), peak_megabytes(pid), kept)

    def _result(self, started: float, cpu: float, megabytes: float, kept: int = 0) -> Result:
        seconds = time.perf_counter() - started
        requests = self.cloud.take_requests() if isinstance(self.cloud, fake.Fake) else {}
        # Otherwise a contender that gave up early would look fast.
        if self.letters and (left := sum(self.cloud.depth(self.url)) - kept):
            raise RuntimeError(f"{left} letters are left in the queue")
        price = 0.5 if self.url.endswith(".fifo") else 0.4
        return Result(self.letters, seconds, cpu, megabytes, requests, price)


def cpu_seconds(pid: int) -> float:
    """Of its threads that are still running."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((it / "schedstat").read_text().split()[0]) for it in threads) / 1e9


def peak_megabytes(pid: int) -> float:
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1_024 if found else 0.0


def prepare(cloud: LocalAws, queue: str) -> str:
    """Creates the bucket and the queue, and returns the queue's URL."""
    cloud.client("s3").create_bucket(Bucket="archive")
    return str(cloud.client("sqs").create_queue(QueueName=queue)["QueueUrl"])


@contextlib.contextmanager
def stage(
    letters: int, latency_ms: int = 0, requests_at_once: int = 0, **options: object
) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory() as home, fake.start(Path(home), 1, "release") as cloud:
        name = "dlq.fifo" if "group" in options else "dlq"
        url = prepare(cloud, name)
        cloud.fill(name, letters, **options)
        cloud.set_faults(latency_ms=latency_ms, requests_at_once=requests_at_once)
        yield Stage(cloud, url, letters)
