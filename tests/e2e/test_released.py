"""The current build on a bucket that the release wrote, and the released `dlo` on a newer one."""

import dataclasses
import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from events import sample
from harness.function import InvocationError
from harness.paths import released
from harness.released.recording import Recording
from harness.released.world import (
    AT_ONCE,
    BUCKET,
    DLQS,
    EMAILS,
    ORDERS,
    PAYMENTS,
    STOCK,
    source_of,
    url_of,
)
from harness.serving import Response, wait_for

RECORDING = Recording.load()
STATUSES = RECORDING.truth["statuses"]
MARKER = "ledgers/stack/format.json"
DESCRIPTION = (
    *("title", "queue_arn", "source_queue_arn", "kind", "error"),
    *("first_sent_at", "last_sent_at", "ticket", "mute"),
)
FIGURES = ("letters", "open", "in_queue", "redriven", "discarded", "left")
(MUTED,) = (incident["id"] for incident in RECORDING.incidents if incident["mute"])


@pytest.fixture
def world():
    with RECORDING.restored() as restored:
        yield restored


def by_incident(incidents, fields):
    return {incident["id"]: {name: incident[name] for name in fields} for incident in incidents}


def by_message(letters):
    found = {letter["message_id"]: letter for letter in letters}
    assert len(found) == len(letters), "a letter is listed twice"
    return found


def exact_figures(recording):
    """The release's figures, put right where it counted a letter twice, late or not at all."""
    figures = by_incident(recording.incidents, FIGURES)
    counters = {key: Counter(counts, returned=0) for key, counts in figures.items()}
    for letter in recording.letters:
        counter, message_id = counters[letter["incident_id"]], letter["message_id"]
        if STATUSES[message_id] == "returned":
            counter.update(letters=-1, redriven=-1, returned=1)
        if message_id in recording.truth["only_in_journal"]:
            counter.update(open=-1, in_queue=-1, redriven=1)
        if message_id in recording.truth["uncommitted"]:
            counter.update(letters=1, left=1)
    return {key: dict(counter) for key, counter in counters.items()}


def assert_same_letters(letters, recording):
    found = by_message(letters)
    assert found.keys() == by_message(recording.letters).keys()
    for letter in recording.letters:
        assert {name: found[letter["message_id"]][name] for name in letter} == letter


def assert_exact(world, recording=RECORDING):
    letters, incidents = world.letters(), world.incidents()
    assert_same_letters(letters, recording)
    assert {it["message_id"]: it["status"] for it in letters} == {
        it["message_id"]: STATUSES[it["message_id"]] for it in recording.letters
    }
    assert by_incident(incidents, DESCRIPTION) == by_incident(recording.incidents, DESCRIPTION)
    assert by_incident(incidents, (*FIGURES, "returned")) == exact_figures(recording)


def is_migrated(world, dlq):
    ledger = f"ledgers/queue={dlq}/"
    version = json.loads(world.aws.read(BUCKET, f"{ledger}counts.json"))["v"]
    return version == 2 and not world.aws.keys(BUCKET, f"{ledger}seen/")


def migrated(world):
    return [dlq for dlq in DLQS if is_migrated(world, dlq)]


def bodies(dlq, status):
    return sorted(
        letter["body"]
        for letter in RECORDING.only(dlq).letters
        if STATUSES[letter["message_id"]] == status
    )


def delivered(world, dlq):
    return sorted(letter["body"] for letter in world.consume(source_of(dlq)))


def announcements(world):
    return [message["text"] for message in world.slack.messages if not message.get("thread_ts")]


def test_reading_changes_nothing_and_finds_the_same_letters_incidents_and_tickets(world):
    letters, incidents = world.letters(), world.incidents()
    assert_same_letters(letters, RECORDING)
    assert by_incident(incidents, DESCRIPTION) == by_incident(RECORDING.incidents, DESCRIPTION)
    # Until the migration, the figures may be the release's own or the exact ones.
    exact = [figures | {"id": key} for key, figures in exact_figures(RECORDING).items()]
    assert by_incident(incidents, FIGURES) in [
        by_incident(RECORDING.incidents, FIGURES),
        by_incident(exact, FIGURES),
    ]
    for incident in RECORDING.incidents:
        assert incident["ticket"]["url"] in world.dlo("show", incident["id"]).stdout
    assert world.objects() == RECORDING.objects


@pytest.mark.parametrize("is_swept", [False, True])
def test_every_letter_has_the_status_of_what_happened_to_it(world, is_swept):
    if is_swept:
        world.invoke("archive-to-s3")
    assert {it["message_id"]: it["status"] for it in world.letters()} == STATUSES
    for status in ["open", "redriven", "returned", "discarded", "left", "aged", "erased"]:
        chosen = by_message(world.letters("--status", status))
        assert chosen.keys() == {key for key, it in STATUSES.items() if it == status}
    assert (world.objects() != RECORDING.objects) == is_swept


@pytest.mark.parametrize("first", ["a sweep", "dlo migrate"])
def test_no_letter_is_sent_twice(world, first):
    if first == "a sweep":
        world.invoke("archive-to-s3")
    else:
        world.dlo("migrate", "--force")

    # The first of these finishes the abandoned redrive.
    for dlq in [EMAILS, ORDERS, PAYMENTS, STOCK]:
        world.dlo("redrive", dlq, *AT_ONCE)
        assert (delivered(world, dlq), world.depth(dlq)) == (bodies(dlq, "open"), (0, 0))
        world.dlo("redrive", dlq, "--from", "archive", *AT_ONCE)
        assert delivered(world, dlq) == bodies(dlq, "left")

    world.invoke("archive-to-s3")
    for dlq in DLQS:
        world.dlo("redrive", dlq, "--from", "archive", *AT_ONCE)
        assert delivered(world, dlq) == []
    assert world.dlo_json("incidents") == []


def test_a_fifo_group_is_redriven_in_its_order(world):
    def groups(letters):
        ordered = sorted(letters, key=lambda it: it["system_attributes"]["MessageGroupId"])
        return [(it["system_attributes"]["MessageGroupId"], it["body"]) for it in ordered]

    world.invoke("archive-to-s3")
    world.dlo("redrive", STOCK, *AT_ONCE)
    queued = RECORDING.world["queues"][STOCK]["letters"]
    assert groups(world.consume(source_of(STOCK))) == groups(queued)


def test_an_old_failure_opens_no_ticket_and_is_not_announced_and_a_new_one_is(world):
    def dead_letter(dlq, body, attributes=()):
        fifo = {"MessageGroupId": "north", "MessageDeduplicationId": "new"} if dlq == STOCK else {}
        texts = {
            it["name"]: {"DataType": it["data_type"], "StringValue": it["string_value"]}
            for it in attributes
            if "string_value" in it
        }
        world.aws.client("sqs").send_message(
            QueueUrl=url_of(source_of(dlq)),
            MessageBody=body,
            MessageAttributes=texts,
            **fifo,
        )
        world.fail_everything(source_of(dlq))

    def sweep_and_tell():
        new = sum(queue["new"] for queue in world.invoke("archive-to-s3")["queues"])
        world.tell()
        return new, [issue.title for issue in world.github.issues], announcements(world)

    tickets, announced = [issue.title for issue in world.github.issues], announcements(world)
    # After a deployment, either of these can run before the first sweep.
    world.tell()
    assert sweep_and_tell() == (0, tickets, announced)

    still_open = {
        it["incident_id"]: it for it in RECORDING.letters if STATUSES[it["message_id"]] == "open"
    }
    for letter in still_open.values():
        dead_letter(
            letter["queue_arn"].split(":")[-1], letter["body"], letter["message_attributes"]
        )
    assert sweep_and_tell() == (len(still_open), tickets, announced)
    assert by_incident(world.incidents(), ["ticket"]) == by_incident(
        RECORDING.incidents, ["ticket"]
    )

    dead_letter(ORDERS, json.dumps({"type": "OrderLost"}))
    _, tickets_now, announced_now = sweep_and_tell()
    (ticket,), (announcement,) = tickets_now[len(tickets) :], announced_now[len(announced) :]
    assert "OrderLost" in ticket and "OrderLost" in announcement


def test_news_of_an_old_incident_goes_to_its_ticket_and_its_thread(world):
    (incident,) = RECORDING.only(STOCK).incidents
    (issue,) = (it for it in world.github.issues if it.url == incident["ticket"]["url"])
    (thread,) = (it["ts"] for it in world.slack.messages if incident["kind"] in it["text"])
    world.invoke("archive-to-s3")
    world.dlo("discard", STOCK, "--all", "--yes")
    world.tell()
    assert "6 letters discarded" in issue.comments[0]
    assert any(message.get("thread_ts") == thread for message in world.slack.messages)


@pytest.mark.parametrize("event", ["everything", "schedule"])
def test_the_function_migrates_every_ledger_even_of_a_queue_that_it_does_not_watch(world, event):
    report = world.invoke("archive-to-s3", sample(event), DLO_QUEUES=ORDERS)
    assert (report["error"], migrated(world)) == (None, list(DLQS))
    objects = world.objects()
    assert MARKER in objects
    assert_exact(world)
    for key, content in RECORDING.objects.items():
        if key.startswith(("letters/", "actions/")):
            assert objects[key] == content
    assert world.aws.keys(BUCKET, "letters/") == [
        key for key in sorted(RECORDING.objects) if key.startswith("letters/")
    ]


def invoke_and_kill(world, watched, last_call, seconds):
    """Kills the function once S3 has done its `last_call`. Returns how many calls S3 did."""
    calls, lock = 0, threading.Lock()

    def intercept(_step, request, forward):
        nonlocal calls
        if "X-Amz-Target" in request.headers:
            return forward()
        # One at a time, so that none that was sent meanwhile takes effect after the last.
        with lock:
            if calls == last_call:
                return None
            calls += 1
            response = forward()
            if calls != last_call:
                return response
            function.kill()
            return None

    with world.function("archive-to-s3", DLO_QUEUES=watched) as function:
        world.proxy.intercept = intercept
        try:
            function.invoke(seconds=seconds)
        except InvocationError:
            assert calls == last_call, function.log()
    world.proxy.deny(lambda _step: False)
    return calls


@pytest.mark.parametrize(
    ("dlq", "watched"), [(ORDERS, ORDERS), (PAYMENTS, PAYMENTS), (EMAILS, EMAILS), (STOCK, ORDERS)]
)
def test_a_migration_can_be_killed_after_any_call_to_s3(dlq, watched):
    recording = RECORDING.only(dlq)

    def has_finished(world):
        return is_migrated(world, dlq) and bool(world.aws.keys(BUCKET, MARKER))

    def carry_on(world):
        (report,) = world.invoke("archive-to-s3", DLO_QUEUES=watched)["queues"]
        return report["complete"] and has_finished(world)

    def outcome(world):
        assert_exact(world, recording)
        return world.depth(dlq), world.depth(source_of(dlq)), world.aws.keys(BUCKET, "letters/")

    with recording.restored() as world:
        calls = invoke_and_kill(world, watched, last_call=None, seconds=60)
        assert has_finished(world)
        unbroken = outcome(world)

    def is_killed_after(call):
        # A short invocation leaves a short lease, but on a busy machine it may end too soon.
        for seconds in [8, 20, 60]:
            with recording.restored() as world:
                is_killed = invoke_and_kill(world, watched, call, seconds) == call
                if not is_killed and not has_finished(world):
                    continue
                wait_for(
                    f"the migration that was killed after call {call}", lambda: carry_on(world)
                )
                assert outcome(world) == unbroken, f"killed after call {call}"
                return is_killed
        pytest.fail(f"the function never made call {call}")

    with ThreadPoolExecutor(6) as pool:
        killed = list(pool.map(is_killed_after, range(1, calls + 1)))
    # The number of calls can differ a little from run to run.
    assert sum(killed) >= 0.8 * calls


def deploy_function_for(world, bucket, **variables):
    """Has Lambda list one function, whose archive is `bucket`."""
    variables["DLO_BUCKET"] = bucket
    function = {"FunctionName": "archive", "Environment": {"Variables": variables}}

    def intercept(_step, request, forward):
        if request.route.rstrip("/") == "/2015-03-31/functions":
            return Response.of_json(200, {"Functions": [function]})
        return forward()

    world.proxy.intercept = intercept


MIGRATING = [
    ["migrate", ORDERS],
    ["sweep", ORDERS],
    ["unmute", MUTED],
    ["discard", ORDERS, "--all", "--yes"],
    ["redrive", ORDERS, *AT_ONCE],
]
migrating_commands = pytest.mark.parametrize("command", MIGRATING, ids=lambda it: it[0])


def assert_untouched(world, objects):
    assert world.objects() == objects
    assert [delivered(world, dlq) for dlq in DLQS] == [[]] * len(DLQS)
    assert not {"DeleteMessage", "DeleteMessageBatch"} & set(world.proxy.steps)


@migrating_commands
def test_dlo_migrates_a_bucket_that_no_function_uses(world, command):
    deploy_function_for(world, "another-archive")
    world.dlo(*command)
    assert is_migrated(world, ORDERS)
    assert MARKER not in world.objects(), "it would speak for functions that are deployed later"


@migrating_commands
def test_dlo_migrates_once_the_new_function_has_left_its_marker(command):
    with RECORDING.only(EMAILS).restored() as world:
        world.invoke("archive-to-s3", DLO_QUEUES=EMAILS)
        RECORDING.only(ORDERS).upload(world)
        world.aws.restore(ORDERS, RECORDING.world["queues"][ORDERS]["letters"])
        deploy_function_for(world, BUCKET)
        world.dlo(*command)
        assert is_migrated(world, ORDERS)


def test_dlo_migrates_once_the_new_functions_are_deployed_even_before_they_run(world):
    deploy_function_for(world, BUCKET, LEDGER_VERSION="2")
    world.dlo("migrate", ORDERS)
    assert is_migrated(world, ORDERS)


@migrating_commands
def test_dlo_says_to_deploy_first_while_an_older_function_uses_the_bucket(world, command):
    deploy_function_for(world, BUCKET)
    assert "deploy" in world.dlo(*command, status=1).stderr.lower()
    assert_untouched(world, RECORDING.objects)


@migrating_commands
def test_dlo_says_when_it_cannot_tell_whether_a_function_uses_the_bucket(world, command):
    refusal = world.dlo(*command, status=1).stderr
    assert "cannot tell" in refusal and "dlo migrate --force" in refusal
    assert_untouched(world, RECORDING.objects)


def test_a_person_can_order_the_migration_of_one_ledger_or_of_all(world):
    world.dlo("migrate", STOCK, "--force")
    assert migrated(world) == [STOCK]
    world.dlo("migrate", "--force")
    assert migrated(world) == list(DLQS)
    assert_exact(world)

    objects = world.objects()
    world.dlo("migrate", "--force")
    assert world.objects() == objects


@pytest.fixture
def old(world):
    """The same world after its migration, for someone who still has the released `dlo`."""
    world.invoke("archive-to-s3")
    assert migrated(world) == list(DLQS)
    world.proxy.steps.clear()
    return dataclasses.replace(world, build=released)


def test_the_released_dlo_refuses_whatever_needs_a_newer_ledger(old, tmp_path):
    edited = tmp_path / "edited.jsonl"
    edited.write_text(json.dumps(RECORDING.only(ORDERS).letters[-1]))
    commands = [
        ["incidents"],
        ["show", MUTED],
        ["letters", "--incident", MUTED],
        ["mute", MUTED],
        ["unmute", MUTED],
        ["redrive", ORDERS, "--file", str(edited), *AT_ONCE],
    ]
    for dlq in DLQS:
        commands += [
            ["incidents", "--queue", dlq],
            ["sweep", dlq, "--mode", "keep"],
            ["sweep", dlq, "--mode", "drain"],
            ["redrive", dlq, "--dry-run"],
            ["redrive", dlq, *AT_ONCE],
            ["redrive", dlq, "--from", "archive", *AT_ONCE],
            ["redrive", dlq, "--managed", "--yes"],
            ["discard", dlq, "--all", "--yes"],
            ["rebuild", dlq, "--mode", "keep", "--yes"],
        ]
    objects, depths = old.objects(), [old.depth(dlq) for dlq in DLQS]
    for command in commands:
        refused = old.dlo(*command, status=None)
        assert refused.returncode in (1, 3), command
        assert "format version 2" in refused.stdout + refused.stderr, command
    assert_untouched(old, objects)
    assert [old.depth(dlq) for dlq in DLQS] == depths


def test_the_released_dlo_is_right_in_what_needs_no_ledger(old):
    objects = old.objects()
    assert by_message(old.letters()) == by_message(RECORDING.letters)
    assert old.dlo_json("peek", ORDERS)["seen"] == len(bodies(ORDERS, "open"))
    assert old.dlo_json("doctor", ORDERS, status=3)["findings"]
    assert "redrive" in old.dlo("completions", "bash").stdout
    assert_untouched(old, objects)


def test_a_drill_by_the_released_dlo_leaves_only_its_own_marked_letter(old):
    objects = old.objects()
    assert "format version 2" in old.dlo("drill", PAYMENTS, "--timeout", "5s", status=1).stderr
    assert_untouched(old, objects)
    assert [json.loads(it["body"])["type"] for it in old.consume(PAYMENTS)] == ["dlo.drill"]
