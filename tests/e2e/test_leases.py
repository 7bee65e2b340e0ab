"""Holders that are killed, slow, cut off or wrong about the time."""

import json
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime

import pytest

from events import sample
from harness.serving import Response, wait_for
from harness.stack import template

AT_ONCE = ("--yes", "--no-canary", "--rate", "500")
JOB_LEASE_SECONDS = 15


def test_a_killed_holder_keeps_the_queue_for_two_minutes_at_most_whatever_its_timeout(office):
    ids = office.send_orders(5)
    office.kill_holder("sweep", office.name, "--timeout", "12h", after="ReceiveMessage")
    assert office.lease()["seconds"] <= 120
    report = office.sweep()
    assert report["reason"] == "another_sweep"

    wait_for("a complete sweep", lambda: time.sleep(3) or office.sweep()["complete"], seconds=150)
    assert (office.archived_ids(), office.depth()) == (sorted(ids), (5, 0))


def test_a_queue_that_stays_locked_names_its_holder_and_raises_the_stacks_alarm(office):
    office.dead_letter(2)
    office.kill_holder("redrive", office.name, *AT_ONCE)
    function = office.function("archive-to-s3", DLO_STACK="s")
    alarm = template()["Resources"]["FailedSweepsAlarm"]["Properties"]

    def is_breaching(held_for_seconds):
        office.edit_lease(held_for_seconds=held_for_seconds)
        (report,) = function.invoke(sample("schedule"))["queues"]
        assert "the dlo of root" in report["detail"]
        *_, metrics = (it for it in map(json.loads, function.log().splitlines()) if "_aws" in it)
        assert metrics["FinishedSweeps"] == 0
        return metrics[alarm["MetricName"]] > alarm["Threshold"]

    assert not is_breaching(60)
    assert all(is_breaching(1_200 + 300 * period) for period in range(alarm["DatapointsToAlarm"]))


class SlowSends:
    """Makes each send take a second, and notes when sends began and the lease was written."""

    def __init__(self, office, refuses_renewals=False):
        self.sent, self.renewed = [], []
        self._refuses_renewals = refuses_renewals
        office.proxy.intercept = self._intercept

    def _intercept(self, step, request, forward):
        if step == "PUT runner":
            if self._refuses_renewals and self.sent:
                return Response(403, b"<Error><Code>AccessDenied</Code></Error>")
            self.renewed.append(time.monotonic())
        if step == "SendMessageBatch":
            self.sent += [time.monotonic()] * len(request.json()["Entries"])
            time.sleep(1)
        return forward()


@pytest.fixture
def fifo_group(make_office):
    """Its letters are sent one at a time, and so take longer than one lease to send."""
    office = make_office(fifo=True, mode="drain")
    office.dead_letter(40)
    office.sweep()
    return office


def test_a_step_that_outlasts_the_lease_renews_it_so_a_second_redrive_repeats_nothing(fifo_group):
    office, calls = fifo_group, SlowSends(fifo_group)
    first = office.start_dlo("redrive", office.name, *AT_ONCE)
    wait_for("the first send", lambda: calls.sent)
    while first.poll() is None:
        office.start_dlo("redrive", office.name, *AT_ONCE).wait(150)
    assert calls.sent[-1] - calls.sent[0] > JOB_LEASE_SECONDS
    assert (first.returncode, len(calls.sent)) == (0, 40)
    assert office.consumed_numbers() == list(range(40))


def test_a_holder_that_cannot_renew_stops_sending_before_its_lease_ends(fifo_group):
    office, calls = fifo_group, SlowSends(fifo_group, refuses_renewals=True)
    office.dlo("redrive", office.name, *AT_ONCE, status=1)
    assert 0 < len(calls.sent) < 40
    assert calls.sent[-1] < calls.renewed[-1] + JOB_LEASE_SECONDS

    office.proxy.deny(lambda step: False)
    assert office.redrive()["sent"] == 40 - len(calls.sent)
    assert office.consumed_numbers() == list(range(40))


def set_holders_clock(office, seconds):
    """Rewrites the lease as a holder would have, whose clock is ahead by `seconds`."""
    key = office.ledger_key("counts")
    envelope = json.loads(office.read(key))
    ends_at = datetime.now(UTC) + timedelta(seconds=envelope["lease"]["seconds"] + seconds)
    office.write(key, json.dumps(envelope | {"leased_until": ends_at.isoformat()}))


def test_the_lease_of_a_laptop_whose_clock_is_slow_holds(office):
    office.dead_letter(2)
    office.kill_holder("redrive", office.name, *AT_ONCE)
    set_holders_clock(office, -60)
    assert office.sweep()["reason"] == "another_sweep"


def test_the_lease_of_a_laptop_whose_clock_is_fast_ends(office):
    office.dead_letter(2)
    office.kill_holder("redrive", office.name, *AT_ONCE)
    set_holders_clock(office, 3_600)
    office.end_lease()
    assert office.sweep()["new"] == 2


def test_a_reader_whose_clock_is_fast_does_not_take_a_lease_early(office):
    def from_five_minutes_ago(step, request, forward):
        response = forward()
        for name in (it for it in response.headers if it.lower() in ("date", "last-modified")):
            earlier = parsedate_to_datetime(response.headers[name]) - timedelta(minutes=5)
            response.headers[name] = format_datetime(earlier, usegmt=True)
        return response

    office.send_orders(2)
    office.kill_holder()
    set_holders_clock(office, -300)
    office.proxy.intercept = from_five_minutes_ago
    assert office.sweep()["reason"] == "another_sweep"


def test_killed_redrives_are_not_taken_for_sweeps_that_a_letter_killed(office):
    office.dead_letter(3)
    for _ in range(2):
        office.kill_holder("redrive", office.name, *AT_ONCE)
        office.end_lease()
    office.sweep()
    assert [(it["kind"], it["open"]) for it in office.dlo_json("incidents")] == [("OrderPlaced", 3)]


@pytest.mark.parametrize("mode", ["keep", "drain"])
def test_letters_archived_unread_after_two_sweeps_died_are_diagnosed_by_the_next(make_office, mode):
    office = make_office(mode=mode)
    office.dead_letter(3)
    office.dead_letter(1, kind="Refund")
    for _ in range(2):
        office.kill_holder()
        office.end_lease()
    assert office.sweep()["new"] == 4
    (unread,) = office.dlo_json("incidents")
    assert "without diagnosis" in unread["title"]

    office.sweep(sample("schedule"))
    orders, refunds = office.dlo_json("incidents")
    assert [(it["kind"], it["open"]) for it in (orders, refunds)] == [
        ("OrderPlaced", 3),
        ("Refund", 1),
    ]
    assert {record["incident_id"] for record in office.archived()} == {unread["id"]}
    for _ in range(2):
        assert [it["incident_id"] for it in office.letters("--incident", orders["id"])] == [
            orders["id"]
        ] * 3
        office.dlo("rebuild", office.name, "--yes")
    assert office.redrive("--incident", refunds["id"])["sent"] == 1
