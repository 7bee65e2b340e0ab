"""An SQS and S3 by other authors, to check that no result comes of our own fake."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import measure
from harness.local_aws import LocalAws
from harness.paths import ROOT
from harness.serving import server_process

INSTALLED = ROOT / ".tools" / "fauxqs"
# Its own command would bind every interface.
SERVE = """
const { buildApp } = await import("fauxqs");
console.log(await buildApp({ logger: false }).listen({ host: "127.0.0.1", port: 0 }));
"""


def orders(count: int) -> list[list[str]]:
    """The letters of the other benchmarks, in tens."""
    with measure.stage(count) as filled:
        receive = filled.cloud.client("sqs").receive_message
        replies = (receive(QueueUrl=filled.url, MaxNumberOfMessages=10) for _ in range(count // 10))
        return [[message["Body"] for message in reply["Messages"]] for reply in replies]


@contextlib.contextmanager
def stage(batches: list[list[str]]) -> Iterator[measure.Stage]:
    with (
        tempfile.TemporaryDirectory() as home,
        server_process("node", "--input-type=module", "--eval", SERVE, cwd=INSTALLED) as endpoint,
    ):
        cloud = LocalAws(endpoint, Path(home))
        url = measure.prepare(cloud, "dlq")
        for batch in batches:
            entries = [{"Id": str(n), "MessageBody": body} for n, body in enumerate(batch)]
            cloud.client("sqs").send_message_batch(QueueUrl=url, Entries=entries)
        yield measure.Stage(cloud, url, sum(map(len, batches)))
