"""The real binaries, in what MiniStack is too kind or too slow to show."""

import json
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from queues import Queue, pair

from events import sample
from harness.function import Function
from harness.paths import binary
from harness.serving import wait_for


@pytest.fixture
def stage(unkind):
    source, dlq = pair(unkind)
    unkind.client("s3").create_bucket(Bucket="archive")
    return source, dlq, unkind.environment | {"DLO_BUCKET": "archive", "DLO_QUEUES": dlq.url}


def test_the_real_binary_drains_through_every_fault(unkind, stage):
    _, dlq, environment = stage
    unkind.fill(dlq.name, 1_500)
    chances = [
        "duplicate",
        "false_empty",
        "undeleted",
        "entry_failure",
        "throttle",
        "race",
        "lost_reply",
    ]
    with Function("archive-to-s3", environment | {"DLO_MODE": "drain"}) as function:

        def is_drained():
            unkind.set_faults(jitter_ms=5, **dict.fromkeys(chances, 0.03))
            function.invoke(seconds=24)
            unkind.set_faults()
            return dlq.depth() == (0, 0)

        wait_for("an empty queue", is_drained, seconds=300)
    counts = json.loads(unkind.read("archive", f"ledgers/queue={dlq.name}/counts.json"))["body"]
    assert sum(it["letters"] for it in counts["incidents"].values()) == 1_500
    assert len({record["message_id"] for record in unkind.archived("archive")}) == 1_500


def test_a_scheduled_sweep_of_an_empty_or_unchanged_queue_costs_at_most_four_requests(
    unkind, stage
):
    _, dlq, environment = stage
    with Function(
        "archive-to-s3", environment | {"DLO_CHAT_QUEUE_URL": Queue(unkind).url}
    ) as function:
        for letters, requests in [(0, 2), (30, 4)]:
            unkind.fill(dlq.name, letters)
            function.invoke(sample("schedule"))
            unkind.take_requests()
            function.invoke(sample("schedule"))
            made = unkind.take_requests()
            made.pop("SendMessage", None)  # A nudge, for as long as chat has not answered.
            assert (sum(made.values()), "ReceiveMessage" in made) == (requests, False)


def test_a_managed_move_is_archived_first_can_be_cancelled_and_is_recorded(unkind, stage):
    source, dlq, environment = stage
    unkind.fill(source.name, 40)
    while source.depth() != (0, 0):
        source.receive(VisibilityTimeout=0)

    def dlo(*arguments):
        return subprocess.Popen(
            [binary("dlo"), *arguments, "--json"], env=environment, stdout=subprocess.PIPE
        )

    slow = dlo("redrive", dlq.name, "--managed", "--yes", "--rate", "2")
    wait_for("the move to begin", lambda: source.depth()[0])
    assert json.load(dlo("sweep", dlq.name).stdout)["reason"] == "move_task_running"
    slow.send_signal(signal.SIGINT)
    cancelled = json.load(slow.stdout)
    assert (cancelled["status"], slow.wait(), len(unkind.archived("archive"))) == (
        "CANCELLED",
        130,
        40,
    )

    finished = json.load(dlo("redrive", dlq.name, "--managed", "--yes", "--rate", "500").stdout)
    assert (cancelled["moved"] + finished["moved"], source.depth()) == (40, (40, 0))
    incidents = json.load(dlo("incidents", "--all").stdout)
    assert [sum(it[fate] for it in incidents) for fate in ["redriven", "left", "open"]] == [
        40,
        0,
        0,
    ]


def test_a_drain_that_keeps_up_with_steady_arrivals_gives_no_warning(
    make_fast_office, github, slack
):
    office, done = make_fast_office(mode="drain"), threading.Event()

    def fifty_a_second():
        ids = []
        while not done.wait(0.1):
            ids += office.flood([{"type": "OrderPlaced"}] * 5)
        return ids

    with ThreadPoolExecutor() as pool:
        arriving = pool.submit(fifty_a_second)
        try:
            wait_for("the first letters", lambda: office.depth()[0])
            reports = [office.sweep(seconds=90) for _ in range(2)]
        finally:
            done.set()
    assert [(it["complete"], it["reason"], it["not_reached"]) for it in reports] == [
        (True, None, 0)
    ] * 2
    office.tell()
    assert not any("not be reached" in text for text in [github.issues[0].text, *slack.texts()])
    office.sweep()
    assert office.archived_ids() == sorted(arriving.result())
