"""Peak memory, on the letters that take the most."""

import base64
import gzip

import pytest
from queues import Queue

from bench.measure import peak_megabytes
from harness.function import Function

STATED_MEGABYTES = 192


@pytest.fixture
def dlq(unkind):
    unkind.client("s3").create_bucket(Bucket="archive")
    return Queue(unkind, MaximumMessageSize=str(1 << 20))


def drain(dlq):
    """Returns the report, and the function's peak memory."""
    variables = {"DLO_BUCKET": "archive", "DLO_QUEUES": dlq.url, "DLO_MODE": "drain"}
    with Function("archive-to-s3", dlq.cloud.environment | variables) as function:
        (report,) = function.invoke(seconds=600)["queues"]
        return report, peak_megabytes(function.process.pid)


def test_a_small_letter_that_inflates_to_many_objects_is_archived(dlq):
    dense = "[" + ",".join(['{"":{"":{"":{"":0}}}}'] * 180_000) + "]"
    body = base64.b64encode(gzip.compress(dense.encode())).decode()
    dlq.send(body)
    report, megabytes = drain(dlq)
    assert megabytes < STATED_MEGABYTES
    assert report["complete"]
    assert [record["body"] for record in dlq.cloud.archived("archive")] == [body]


def test_large_letters_that_follow_small_ones_are_all_drained(unkind, dlq):
    unkind.fill(dlq.name, 1_500)
    for _ in range(200):
        dlq.send("a long line " * 87_000)
    report, megabytes = drain(dlq)
    assert megabytes < STATED_MEGABYTES
    assert (report["deleted"], report["reason"], dlq.depth()) == (1_700, None, (0, 0))
