"""Reproducing a failure while its letters stay open: `--copy`, and `dlo letters --sqs-event`."""

import base64
import json
import signal

import pytest

from harness.serving import wait_for

ATTRIBUTES = {
    "tenant": {"DataType": "String", "StringValue": "żółw"},
    "Scan": {"DataType": "Binary.gif", "BinaryValue": b"\x00\xff"},
    "total": {"DataType": "Number", "StringValue": "12.5"},
}


@pytest.mark.parametrize("mode", ["keep", "drain"])
@pytest.mark.parametrize("fifo", [False, True])
def test_copies_arrive_and_the_letters_stay_open(make_fast_office, fifo, mode):
    office = make_fast_office(fifo=fifo, mode=mode)
    office.dead_letter(3, MessageAttributes=ATTRIBUTES)
    office.sweep()
    depth, name = office.depth(), "scratch.fifo" if fifo else "scratch"
    scratch = office.create_queue(name)
    copy = ["redrive", office.name, "--copy", "--to", name]

    assert "The letters stay as they are" in office.dlo(*copy, "--dry-run").stdout
    office.dlo(*copy, status=4)
    assert office.consume(scratch) == []

    report = office.dlo_json(*copy, "--yes")
    assert (report["copy"], report["outcome"]["sent"], report["outcome"]["job"]) == (True, 3, None)
    copies = office.consume(scratch)
    assert [json.loads(it["Body"])["n"] for it in copies] == [0, 1, 2]
    assert all(it["MessageAttributes"] == ATTRIBUTES for it in copies)

    assert office.dlo(*copy, "--yes", "--limit", "1").stdout == "Copied 1 letter.\n"
    assert len(office.consume(scratch)) == 1, "FIFO must not drop it as a duplicate"
    assert (office.depth(), office.statuses(), office.keys("actions/")) == (depth, {"open": 3}, [])


def test_a_copy_that_would_be_a_redrive_is_refused(make_fast_office):
    office = make_fast_office()
    office.dead_letter(1)
    policy = json.dumps({"deadLetterTargetArn": office.arn, "maxReceiveCount": 1})
    office.create_queue("sibling", RedrivePolicy=policy)
    office.create_queue("scratch")
    copy = ["redrive", office.name, "--copy", "--yes"]

    assert "--to" in office.dlo(*copy, status=2).stderr
    assert "came from" in office.dlo(*copy, "--to", office.source, status=2).stderr
    assert "dead-letters into" in office.dlo(*copy, "--to", "sibling", status=2).stderr
    assert "queue itself" in office.dlo(*copy, "--to", office.name, status=1).stderr
    for flag in [
        "--managed",
        "--cancel",
        "--no-canary",
        "--canary-wait=1s",
        "--max-returns=1",
        "--log-group=x",
    ]:
        assert "cannot be used" in office.dlo(*copy, "--to", "scratch", flag, status=2).stderr
    assert "SendMessageBatch" not in office.proxy.steps


def test_a_copy_says_what_it_could_not_send_or_reach(make_fast_office):
    office = make_fast_office(fifo=True)
    office.send_orders(12)
    office.create_queue("scratch")
    copy = ["redrive", office.name, "--copy", "--to", "scratch", "--yes"]
    outcome = office.dlo_json(*copy, status=3)["outcome"]
    assert (outcome["sent"], outcome["not_reached"]) == (10, 2)

    office.proxy.deny(lambda step: step == "SendMessageBatch")
    report = office.dlo_json(*copy, "--limit", "1", status=1)
    assert (report["outcome"]["sent"], "sqs:SendMessage" in report["error"]) == (0, True)


def test_an_edit_can_be_tried_as_a_copy(make_fast_office, tmp_path):
    office = make_fast_office()
    office.dead_letter(1)
    office.sweep()
    scratch, file = office.create_queue("scratch"), tmp_path / "fix.jsonl"
    (letter,) = office.letters()
    file.write_text(json.dumps(letter | {"body": "mended"}))
    office.dlo("redrive", office.name, "--copy", "--to", "scratch", "--file", str(file), "--yes")
    assert [it["Body"] for it in office.consume(scratch)] == ["mended"]
    assert office.letters() == [letter]


def test_an_interrupted_copy_counts_what_it_sent(make_fast_office):
    office = make_fast_office()
    office.flood([{"type": "OrderPlaced"}] * 200)
    scratch = office.create_queue("scratch")
    flags = ["--copy", "--to", "scratch", "--rate", "2", "--yes", "--json"]
    slow = office.start_dlo("redrive", office.name, *flags)
    wait_for("the first copy", lambda: office.aws.depth(scratch)[0])
    slow.send_signal(signal.SIGINT)
    sent = json.loads(slow.communicate(timeout=60)[0])["outcome"]["sent"]
    assert (slow.returncode, sent) == (130, len(office.consume(scratch)))


def test_a_plan_for_another_queue_says_that_the_letters_go_and_offers_a_copy(make_fast_office):
    office = make_fast_office()
    office.dead_letter(1)
    policy = json.dumps({"deadLetterTargetArn": office.arn, "maxReceiveCount": 1})
    office.create_queue("sibling", RedrivePolicy=policy)
    office.create_queue("scratch")

    def says(*to):
        plan = office.dlo("redrive", office.name, "--dry-run", *to).stdout
        return f"removed from {office.name}" in plan, "--copy" in plan

    assert says("--to", "scratch") == (True, True)
    assert says("--to", "sibling") == (True, False)
    assert says("--to", office.source) == says() == (False, False)


@pytest.mark.parametrize("fifo", [False, True])
def test_an_event_has_what_sqs_gave_the_consumer(make_office, fifo):
    office = make_office(fifo=fifo)
    office.send(['{"note": "é\\n"}'], queue=office.source, MessageAttributes=ATTRIBUTES)
    every = {"MessageSystemAttributeNames": ["All"], "MessageAttributeNames": ["All"]}
    reply = office.sqs.receive_message(QueueUrl=office.source, VisibilityTimeout=0, **every)
    (given,) = reply["Messages"]
    office.fail_everything()
    office.sweep()

    (record,) = json.loads(office.dlo("letters", "--sqs-event").stdout)["Records"]
    fields = ["messageId", "body", "md5OfBody", "md5OfMessageAttributes"]
    names = ["MessageId", "Body", "MD5OfBody", "MD5OfMessageAttributes"]
    assert [record[field] for field in fields] == [given[name] for name in names]
    assert record["eventSourceARN"] == office.aws.attributes(office.source)["QueueArn"]
    assert base64.b64decode(record["messageAttributes"]["Scan"]["binaryValue"]) == b"\x00\xff"
    assert record["attributes"].get("MessageGroupId") == ("g" if fifo else None)


def test_an_event_is_one_batch_that_lambda_would_take(make_fast_office):
    office = make_fast_office()
    office.flood([{"type": "Scan", "page": "x" * 500_000}] * 13)
    office.sweep()

    def event(*flags, status=0):
        done = office.dlo("letters", "--sqs-event", *flags, status=status)
        return len(json.loads(done.stdout)["Records"]), done.stderr.split(".")[0].split(",")[0]

    assert event() == (10, "More letters match")
    assert event("--limit", "2") == (2, "")
    assert event("--limit", "13", status=3) == (11, "warning: Lambda takes 6 MB")
    assert event("--grep", "absent") == (0, "warning: no letter matches")
