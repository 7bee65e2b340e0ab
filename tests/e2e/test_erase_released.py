"""Trace, report and erase on a bucket that the release wrote, which kept text in other places."""

import gzip
import json
from collections import Counter

import pytest

from harness.released.recording import Recording
from harness.released.world import BUCKET, ORDERS

RECORDING = Recording.load()
LEDGER = f"ledgers/queue={ORDERS}"
KIND = "OrderRefunded"


@pytest.fixture
def world():
    with RECORDING.restored() as restored:
        yield restored


def keys_with(world, text):
    s3, found = world.aws.client("s3"), set()
    for version in s3.list_object_versions(Bucket=BUCKET)["Versions"]:
        key = version["Key"]
        stored = s3.get_object(Bucket=BUCKET, Key=key, VersionId=version["VersionId"])[
            "Body"
        ].read()
        if text.encode() in (gzip.decompress(stored) if key.endswith(".gz") else stored):
            found.add(key)
    return found


def test_a_trace_and_a_report_read_it_as_it_is(world):
    before, letters = world.objects(), world.letters()
    returned = next(it["message_id"] for it in letters if it["status"] == "returned")
    (story,) = world.dlo_json("trace", returned)["letters"]
    assert {"redriven", "returned"} <= {event["event"] for event in story["events"]}
    total = world.dlo_json("report", "--since", "3650d", status=None)["total"]
    statuses = Counter(letter["status"] for letter in letters)
    assert {status: total[status] for status in statuses} == statuses
    assert world.objects() == before


def test_an_erasure_reaches_its_counts_its_tickets_and_their_damaged_copies(world):
    s3 = world.aws.client("s3")
    s3.put_bucket_versioning(Bucket=BUCKET, VersioningConfiguration={"Status": "Enabled"})
    counts = world.aws.read(BUCKET, f"{LEDGER}/counts.json")
    s3.put_object(Bucket=BUCKET, Key=f"{LEDGER}/counts.json.damaged-1", Body=counts[:-9])
    (incident,) = (it["id"] for it in RECORDING.incidents if it["kind"] == KIND)
    tickets = json.loads(world.aws.read(BUCKET, f"{LEDGER}/tickets.json"))
    tickets["body"]["incidents"][incident]["research"]["logged_error"] = "no card for Ana Quill"
    s3.put_object(Bucket=BUCKET, Key=f"{LEDGER}/tickets.json", Body=json.dumps(tickets))
    world.dlo("migrate", "--force")
    assert f"{LEDGER}/counts.json" in keys_with(world, KIND)
    others = [it for it in world.letters() if it["kind"] != KIND]

    receipt = world.dlo_json("erase", ORDERS, "--incident", incident, "--yes")["receipt"]
    assert receipt["erased"] == 3
    assert keys_with(world, KIND) == keys_with(world, "Ana Quill") == set()
    assert world.letters() == others
