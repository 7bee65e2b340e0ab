"""The exit code, when nobody reads what `dlo` prints."""

import os

import pytest


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("style", [[], ["--json"]])
def test_findings_and_failures_keep_their_exit_codes(office, closed_pipe, style):
    def status(*arguments):
        return office.start_dlo(*arguments, *style, stdout=closed_pipe).wait()

    assert status("doctor", office.name) == 3
    office.dead_letter(2)
    office.proxy.deny(lambda step: step == "SendMessageBatch")
    assert status("redrive", office.name, "--yes", "--no-canary") == 1


def test_a_returned_canary_keeps_its_exit_code(office, closed_pipe):
    office.dead_letter(3)
    arguments = ["redrive", office.name, "--yes", "--canary-wait", "20s"]
    process = office.start_dlo(*arguments, stdout=closed_pipe)
    while process.poll() is None:
        office.fail_everything()
    assert process.returncode == 5


def test_letters_stops_reading_the_archive(office, closed_pipe):
    office.drop_orders(1)
    (key,) = office.aws.keys(office.bucket, "letters/")
    segment, s3 = office.aws.read(office.bucket, key), office.aws.client("s3")
    for copy in range(20):
        s3.put_object(
            Bucket=office.bucket, Key=key.replace(".jsonl", f"{copy}.jsonl"), Body=segment
        )
    office.proxy.steps.clear()
    process = office.start_dlo("letters", stdout=closed_pipe)
    assert (process.wait(), process.stderr.read()) == (0, "")
    assert 0 < office.proxy.steps.count("GET letters") < 10
