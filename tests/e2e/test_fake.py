"""The fake itself: one contract with MiniStack, and what only it does."""

import time
import uuid

import pytest
from botocore.exceptions import ClientError
from queues import Queue, pair


@pytest.fixture(params=["aws", "unkind"])
def either(request):
    return request.getfixturevalue(request.param)


def code_of(call, **arguments):
    with pytest.raises(ClientError) as error:
        call(**arguments)
    return error.value.response["Error"]["Code"]


def test_both_hide_release_and_delete(either):
    queue = Queue(either)
    attributes = {"b": {"DataType": "Binary.gif", "BinaryValue": b"\0\xff"}}
    queue.send("é", MessageAttributes=attributes)
    (message,) = queue.receive()
    assert (message["Body"], message["MessageAttributes"]) == ("é", attributes)
    assert (queue.receive(), queue.depth()) == ([], (0, 1))
    queue.sqs.change_message_visibility(
        QueueUrl=queue.url, ReceiptHandle=message["ReceiptHandle"], VisibilityTimeout=0
    )
    (again,) = queue.receive()
    assert again["Attributes"]["ApproximateReceiveCount"] == "2"
    failed = queue.delete(again, {"ReceiptHandle": "nonsense"})["Failed"]
    assert ([it["Id"] for it in failed], queue.depth()) == (["1"], (0, 0))
    assert "Exist" in code_of(queue.sqs.get_queue_url, QueueName="missing")


def test_both_dead_letter_with_the_same_id_and_the_source(either):
    source, dlq = pair(either)
    sent = source.send("x")
    assert [len(source.receive(VisibilityTimeout=0)) for _ in range(2)] == [1, 0]
    (letter,) = dlq.receive()
    assert (letter["MessageId"], letter["Attributes"]["DeadLetterQueueSourceArn"]) == (
        sent,
        source.arn,
    )


def test_both_block_a_fifo_group_and_deduplicate(either):
    queue = Queue(either, ".fifo")
    for body in "aabc":
        queue.send(body, MessageGroupId="g", MessageDeduplicationId=body)
    first, second = queue.receive(2)
    queue.delete(first)
    assert (first["Body"], second["Body"], queue.receive()) == ("a", "b", [])
    queue.delete(second)
    assert [it["Body"] for it in queue.receive()] == ["c"]


def test_both_write_conditionally_and_list_folders(either):
    s3, bucket = either.client("s3"), uuid.uuid4().hex
    s3.create_bucket(Bucket=bucket)
    where = {"Bucket": bucket, "Key": "a=1/b/c"}
    etag = s3.put_object(**where, Body=b"1", IfNoneMatch="*")["ETag"]
    assert code_of(s3.put_object, **where, IfNoneMatch="*") == "PreconditionFailed"
    s3.put_object(**where, Body=b"2", IfMatch=etag)
    assert code_of(s3.put_object, **where, IfMatch=etag) == "PreconditionFailed"
    assert code_of(s3.put_object, Bucket=bucket, Key="gone", IfMatch=etag) == "NoSuchKey"
    folders = s3.list_objects_v2(Bucket=bucket, Prefix="a=1/", Delimiter="/")["CommonPrefixes"]
    assert (folders, either.read(bucket, "a=1/b/c")) == ([{"Prefix": "a=1/b/"}], b"2")


def test_the_fake_is_as_unkind_as_sqs_can_be(unkind):
    queue = Queue(unkind)
    queue.send("x")
    (stale,), (latest,) = queue.receive(VisibilityTimeout=0), queue.receive(VisibilityTimeout=0)
    assert (queue.delete(stale)["Failed"], queue.depth()) == ([], (1, 0))
    unkind.set_faults(entry_failure=1, false_empty=1)
    assert (queue.delete(latest)["Failed"][0]["SenderFault"], queue.receive()) == (False, [])
    unkind.set_faults(duplicate=1)
    assert queue.receive()[0]["MessageId"] == queue.receive()[0]["MessageId"]

    unkind.set_faults(in_flight_cap=1, count_lag_ms=60_000)
    before = queue.depth()
    queue.send("y")
    assert (queue.depth(), queue.receive(WaitTimeSeconds=1)) == (before, [])
    assert code_of(queue.receive) == "OverLimit"

    unkind.set_faults()
    brief = Queue(unkind, MessageRetentionPeriod="1")
    brief.send("x")
    time.sleep(1.1)
    assert brief.depth() == (0, 0)
