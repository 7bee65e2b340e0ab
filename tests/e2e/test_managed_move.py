"""`--managed`, when what SQS reports is behind, as it is on AWS."""

import json
import signal

from harness.serving import wait_for

LAG_MS = 8_000


def journal_ids(office):
    entries = [json.loads(office.read(key)) for key in office.keys("actions/")]
    return sorted(letter["message_id"] for it in entries for letter in it["kind"]["letters"])


def freeze_counts(office, milliseconds=LAG_MS):
    """SQS goes on reporting the present depth, and what its tasks had moved, for so long."""
    office.depth()
    office.aws.set_faults(count_lag_ms=milliseconds)


def move(office):
    return office.dlo_json("redrive", office.name, "--managed", "--yes", "--rate", "500")


def test_it_waits_for_the_counts_and_records_every_letter(make_fast_office):
    office = make_fast_office()
    ids = office.dead_letter(20)
    freeze_counts(office)
    assert move(office) == {"letters": 20, "status": "COMPLETED", "moved": 20, "failure": None}
    assert (journal_ids(office), office.statuses()) == (sorted(ids), {"redriven": 20})


def test_an_interrupted_move_records_only_what_was_moved(make_fast_office):
    office = make_fast_office()
    office.dead_letter(40)
    freeze_counts(office)
    slow = office.start_dlo("redrive", office.name, "--managed", "--yes", "--rate", "2", "--json")
    moved = []
    wait_for("the move to begin", lambda: moved.extend(office.consumed_numbers()) or moved)
    slow.send_signal(signal.SIGINT)
    report = json.loads(slow.communicate(timeout=150)[0])
    moved += office.consumed_numbers()

    assert (slow.returncode, report["status"], report["moved"]) == (130, "CANCELLED", len(moved))
    redriven = office.letters("--status", "redriven")
    assert sorted(json.loads(it["body"])["n"] for it in redriven) == sorted(moved)


def test_a_move_that_someone_else_started_can_be_cancelled(make_fast_office):
    office = make_fast_office()
    office.dead_letter(100)
    cancel = ["redrive", office.name, "--managed", "--cancel"]
    assert "is not moving" in office.dlo(*cancel, status=1).stderr
    office.sqs.start_message_move_task(SourceArn=office.arn, MaxNumberOfMessagesPerSecond=1)
    report = office.dlo_json(*cancel)
    assert (report["status"], report["moved"]) == ("CANCELLED", len(office.consume()))


def test_an_earlier_task_is_not_taken_for_its_own(make_fast_office):
    office = make_fast_office()
    first = office.dead_letter(2)
    move(office)
    office.consume()
    second = office.dead_letter(5)
    listings, stale = [], []

    def list_late(step, _request, forward):
        if step == "ListMessageMoveTasks" and stale:
            return stale.pop()
        reply = forward()
        if step == "ListMessageMoveTasks":
            listings.append(reply)
        if step == "StartMessageMoveTask":
            stale.extend(listings[-1:] * 3)
        return reply

    office.proxy.intercept = list_late
    assert (move(office)["moved"], stale) == (5, [])
    assert journal_ids(office) == sorted(first + second)


def test_a_count_that_still_has_deleted_letters_does_not_refuse_the_move(make_fast_office):
    office = make_fast_office()
    office.dead_letter(5)
    freeze_counts(office, 3 * LAG_MS)
    (taken,) = office.sqs.receive_message(QueueUrl=office.dlq)["Messages"]
    office.sqs.delete_message(QueueUrl=office.dlq, ReceiptHandle=taken["ReceiptHandle"])
    assert office.dlo_json("redrive", office.name, "--managed", "--dry-run")["letters"] == 4


def test_a_flood_that_sqs_has_not_counted_yet_is_archived_whole(make_fast_office):
    office = make_fast_office()
    freeze_counts(office, 60_000)
    office.flood([{"type": "OrderPlaced"}] * 5_000)
    assert office.dlo_json("redrive", office.name, "--managed", "--dry-run")["letters"] == 5_000
