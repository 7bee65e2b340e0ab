"""The recording of the release is a fair one to test with, on whatever day the tests run."""

import gzip
import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from harness.paths import released
from harness.released.recording import Recording
from harness.released.shift import shift_json
from harness.released.world import DLQS, EMAILS


def text_of(recording):
    """The bucket's keys and objects, and the queues' messages."""
    objects = [
        key + (gzip.decompress(content) if key.endswith(".gz") else content).decode()
        for key, content in recording.objects.items()
    ]
    return "\n".join([*objects, json.dumps(recording.world["queues"])])


def test_it_is_about_a_day_old_or_less():
    recorded_at = datetime.fromisoformat(Recording.load().world["recorded_at"])
    assert timedelta(hours=1) < datetime.now(UTC) - recorded_at < timedelta(hours=27)


@pytest.mark.parametrize("unit_seconds", [0.001, 1, 60, 3_600])
def test_a_shift_leaves_behind_no_time_that_is_a_number(unit_seconds):
    recorded_at = datetime.fromisoformat(Recording.load(days=0).world["recorded_at"]).timestamp()

    def times_of_that_day(recording):
        numbers = re.findall(r'(?<=[":,\[])\d+(?=[",\]}])', text_of(recording))
        return [it for it in numbers if abs(int(it) * unit_seconds - recorded_at) < 86_400]

    assert times_of_that_day(Recording.load(days=0))
    assert times_of_that_day(Recording.load(days=400)) == []


def test_a_shift_moves_every_date_and_can_be_undone():
    then, later = Recording.load(days=0), Recording.load(days=400)
    dates_then, dates_later = (
        set(re.findall(r"\b\d{4}-\d\d-\d\d(?=[T/])", text_of(it))) for it in (then, later)
    )
    assert dates_then & dates_later == {"1970-01-01"}
    assert later.letters != then.letters == shift_json(later.letters, -400)


def test_the_released_dlo_says_of_a_restored_world_what_it_said_of_the_first():
    recording = Recording.load()
    with recording.restored(released) as world:
        assert (world.letters(), world.incidents()) == (recording.letters, recording.incidents)
        # It knows each queued letter by its id, and is not kept out by the abandoned lease.
        for dlq in DLQS:
            report = world.dlo_json("sweep", dlq)
            queued = recording.world["queues"][dlq]["letters"]
            assert (report["seen"], report["new"], report["left"]) == (len(queued), 0, 0)


def test_it_has_every_status_that_the_release_could_lead_to_and_an_unfinished_redrive():
    recording = Recording.load()
    statuses = recording.truth["statuses"]
    assert set(statuses) == {letter["message_id"] for letter in recording.letters}
    assert set(statuses.values()) == {"open", "redriven", "returned", "discarded", "left"}
    queued = {letter["message_id"] for letter in recording.world["queues"][EMAILS]["letters"]}
    assert set() < set(recording.truth["only_in_journal"]) < queued
