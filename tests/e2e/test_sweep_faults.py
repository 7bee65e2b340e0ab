import itertools
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from race import Race

from harness.function import InvocationError
from harness.serving import Response, wait_for

both_modes = pytest.mark.parametrize("mode", ["keep", "drain"])


@pytest.mark.parametrize(
    "refused", ["PUT", "PUT letters", "PUT index", "PUT titles", "PUT evidence", "commit"]
)
def test_nothing_is_deleted_while_s3_refuses_writes(make_office, refused):
    office = make_office(mode="drain")
    ids = office.send_orders(25)
    if refused == "commit":
        office.proxy.deny(lambda step: step == "PUT counts" and "PUT index" in office.proxy.steps)
    else:
        office.proxy.deny(lambda step: step.startswith(refused))

    report = office.sweep(seconds=9)
    assert (report["reason"], report["new"], report["not_reached"]) == ("archive_failed", 0, 25)
    assert "s3:PutObject" in report["detail"]
    assert "DeleteMessageBatch" not in office.proxy.steps
    assert office.depth() == (25, 0)

    office.proxy.deny(lambda step: False)
    wait_for("a complete sweep", lambda: office.sweep()["complete"])
    assert (set(office.archived_ids()), office.counted(), office.depth()) == (set(ids), 25, (0, 0))


# The call after which the process dies: its name, and which of its kind it is.
STEPS = [
    ("PUT counts", 1),
    ("ReceiveMessage", 1),
    ("PUT letters", 1),
    ("PUT index", 1),
    ("PUT titles", 1),
    ("PUT evidence", 1),
    ("PUT counts", 2),
    ("settle", 1),
    ("settle", 3),
    ("PUT counts", 3),
]


@both_modes
@pytest.mark.parametrize(("fatal", "occurrence"), STEPS)
def test_a_kill_between_any_two_steps_loses_nothing(make_office, mode, fatal, occurrence):
    office = make_office(mode=mode)
    ids = office.send_orders(25)
    settle = {"keep": "ChangeMessageVisibilityBatch", "drain": "DeleteMessageBatch"}[mode]
    function = office.function("archive-to-s3")
    occurrences = itertools.count(1)

    def kill_after(step, request, forward):
        response = forward()
        if step == (settle if fatal == "settle" else fatal) and next(occurrences) == occurrence:
            function.kill()
        return response

    office.proxy.intercept = kill_after
    with pytest.raises(InvocationError, match="exit status -9"):
        function.invoke(seconds=8)
    assert sum(office.depth()) == 25 or set(office.archived_ids()) == set(ids)

    wait_for("a complete sweep", lambda: time.sleep(0.5) or office.sweep()["complete"])
    assert set(office.archived_ids()) == set(ids)
    assert office.counted() == 25
    assert office.depth() == (25 if mode == "keep" else 0, 0)


@both_modes
def test_two_sweeps_at_once_count_each_letter_once(make_office, mode):
    office = make_office(mode=mode)
    ids = office.send_orders(60)
    race = Race(office.proxy, "PUT counts", runs=2)
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: office.sweep(), range(2)))
    assert sorted(race.statuses) == [200, 412]
    assert sorted(report["new"] for report in reports) == [0, 60]
    assert {report["reason"] for report in reports} == {None, "another_sweep"}
    assert (office.archived_ids(), office.counted()) == (sorted(ids), 60)


def test_a_put_whose_reply_was_lost_is_recognised_as_ours(make_office):
    office = make_office(mode="drain")
    ids = office.send_orders(5)
    answered = set()

    def lose_first_reply(step, request, forward):
        response = forward()
        if step.startswith("PUT") and request.body not in answered:
            answered.add(request.body)
            return None
        return response

    office.proxy.intercept = lose_first_reply
    assert office.sweep()["complete"]
    assert (office.archived_ids(), office.counted()) == (sorted(ids), 5)


def test_empty_receives_are_not_taken_for_an_empty_queue(office):
    office.send_orders(3)
    receives = itertools.count()
    office.proxy.intercept = lambda step, request, forward: (
        Response.of_json(200, {}) if step == "ReceiveMessage" and next(receives) < 4 else forward()
    )
    report = office.sweep()
    assert (report["new"], report["complete"]) == (3, True)


@pytest.mark.parametrize("permanent", [False, True])
def test_each_entry_of_a_batch_is_checked(make_office, permanent):
    office = make_office(mode="drain")
    office.send_orders(10)
    deletes = itertools.count()

    def fail_first_entry(step, request, forward):
        if step != "DeleteMessageBatch" or next(deletes) > 0:
            return forward()
        call = request.json()
        refused = call["Entries"].pop(0)
        request.body = json.dumps(call).encode()
        failure = {"Id": refused["Id"], "Code": "InternalError", "SenderFault": permanent}
        return Response.of_json(200, json.loads(forward().body) | {"Failed": [failure]})

    office.proxy.intercept = fail_first_entry
    report = office.sweep()
    assert (report["deleted"], office.depth()) == ((9, (1, 0)) if permanent else (10, (0, 0)))
    assert (report["detail"] is not None) == permanent
    assert (office.sweep()["new"], office.counted(), office.depth()) == (0, 10, (0, 0))


def test_a_slow_sweep_stops_cleanly_and_the_next_carries_on(make_office):
    office = make_office(mode="drain", fifo=True)
    ids = office.send_orders(80)
    office.proxy.intercept = lambda step, request, forward: (
        time.sleep(step == "ReceiveMessage") or forward()
    )
    report = office.sweep(seconds=10)
    assert (report["reason"], report["not_reached"]) == ("out_of_time", 80 - report["deleted"])
    assert office.depth() == (80 - report["deleted"], 0)

    office.proxy.deny(lambda step: False)
    assert office.sweep()["complete"]
    assert (office.archived_ids(), office.counted()) == (sorted(ids), 80)


def test_a_forbidden_queue_is_reported(office):
    office.send_orders(2)
    office.proxy.deny(lambda step: step == "ReceiveMessage")
    report = office.sweep()
    assert (report["reason"], report["not_reached"]) == ("queue_forbidden", 2)
    assert "sqs:ReceiveMessage" in report["detail"]


def test_a_sweep_stands_aside_for_a_managed_redrive(office):
    office.send_orders(2)
    running = Response.of_json(200, {"Results": [{"Status": "RUNNING"}]})
    office.proxy.intercept = lambda step, request, forward: (
        running if step == "ListMessageMoveTasks" else forward()
    )
    assert office.sweep()["reason"] == "move_task_running"
    assert "ReceiveMessage" not in office.proxy.steps


@pytest.mark.parametrize(
    ("content", "complaint"), [(b'{"v": 1, "body', "is damaged"), (b'{"v": 9}', "version 9")]
)
def test_a_ledger_that_cannot_be_read_is_left_alone(make_office, content, complaint):
    office = make_office(mode="drain")
    office.send_orders(2)
    key = office.ledger_key("counts")
    office.aws.client("s3").put_object(Bucket=office.bucket, Key=key, Body=content)
    assert complaint in office.sweep()["detail"]
    assert (office.aws.read(office.bucket, key), office.depth()) == (content, (2, 0))
