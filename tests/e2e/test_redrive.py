import contextlib
import json
import os
import pty
import signal
import threading
import time

import pytest

from harness.serving import Response, wait_for

both_modes = pytest.mark.parametrize("mode", ["keep", "drain"])
both_kinds = pytest.mark.parametrize("fifo", [False, True])


@contextlib.contextmanager
def consumer(work):
    """Calls `work` again and again, in the background."""
    done = threading.Event()

    def loop():
        while not done.wait(0.1):
            work()

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def until_asked(office, *arguments):
    keyboard, terminal = pty.openpty()
    process = office.start_dlo(*arguments, stdin=terminal, stderr=terminal)
    screen = b""
    while b"[y/N]" not in screen:
        screen += os.read(keyboard, 4096)
    return process, keyboard


@both_modes
def test_one_incident_is_redriven_once_and_its_ticket_says_by_whom(
    make_office, mode, github, slack
):
    office = make_office(mode=mode)
    office.dead_letter(23)
    office.dead_letter(4, kind="Refund")
    office.sweep()
    office.run("open-ticket")
    office.run("alarm-to-chat")
    chosen = ["--incident", office.dlo_json("incidents")[0]["id"][:5]]

    assert office.redrive(*chosen, "--limit", "3")["sent"] == 3
    assert office.redrive(*chosen)["sent"] == 20
    assert office.redrive(*chosen)["sent"] == 0
    assert office.redrive(*chosen, "--from", "archive")["sent"] == 0
    assert sorted(office.consumed_numbers()) == list(range(23))
    assert office.depth() == (4 if mode == "keep" else 0, 0)
    assert (office.sweep()["left"], [it["open"] for it in office.dlo_json("incidents")]) == (0, [4])

    office.run("open-ticket")
    office.run("alarm-to-chat")
    assert "**20 letters redriven to" in github.issues[0].comments[0]
    assert "by `root`" in slack.texts()[-1]


@both_kinds
def test_a_letter_is_unchanged_after_three_round_trips(make_office, fifo):
    office = make_office(fifo=fifo)
    attributes = {f"a{n}": {"DataType": "String.x", "StringValue": f" é{n}"} for n in range(8)} | {
        "n": {"DataType": "Number", "StringValue": "1" * 38},
        "b": {"DataType": "Binary.gif", "BinaryValue": bytes(range(256))},
    }
    body = ' {"a":\t1.10}\r\n🐢'
    office.send([body], queue=office.source, group="g-1", MessageAttributes=attributes)
    for _ in range(3):
        office.fail_everything()
        assert office.redrive()["sent"] == 1
    (message,) = office.consume()
    assert (message["Body"], message["MessageAttributes"]) == (body, attributes)
    assert message["Attributes"].get("MessageGroupId") == ("g-1" if fifo else None)


@both_modes
def test_a_fifo_group_keeps_its_order_beyond_the_first_ten(make_office, mode):
    office = make_office(fifo=True, mode=mode)
    office.dead_letter(25)
    office.sweep()
    assert office.redrive()["sent"] == 25
    assert (office.consumed_numbers(), office.depth()) == (list(range(25)), (0, 0))


def test_fifo_letters_behind_others_that_stay_are_reported(make_office):
    office = make_office(fifo=True)
    office.dead_letter(10, kind="Refund")
    office.dead_letter(3)
    done = office.dlo("redrive", office.name, "--regex", "OrderPlaced", "--yes", status=3)
    assert "3 letters in the queue could not be reached" in done.stdout


def test_large_letters_are_batched_by_bytes(office):
    office.send([f"{n} " + "x " * 200_000 for n in range(7)])
    assert office.redrive("--to", office.source_name)["sent"] == 7
    assert (office.proxy.steps.count("SendMessageBatch"), len(office.consume())) == (4, 7)


def test_nothing_is_sent_without_consent(office):
    office.dead_letter(3)
    assert "pass --yes" in office.dlo("redrive", office.name, status=4).stderr
    plan = office.dlo("redrive", office.name, "--dry-run").stdout
    assert all(
        text in plan for text in ["3 letters", office.source_name, "50 seconds", "idempotent"]
    )

    for answer, status, left in [(b"\r", 4, 3), (b"y\r", 0, 1)]:
        process, keyboard = until_asked(office, "redrive", office.name, "--no-canary")
        assert office.depth() == (3, 0), "nothing is held while a person thinks"
        if status == 0:
            office.dead_letter(1, kind="Late")
        os.write(keyboard, answer)
        assert (process.wait(60), office.depth()) == (status, (left, 0))


@both_modes
def test_a_yes_sends_the_letters_that_a_limited_plan_showed(make_office, mode):
    office = make_office(mode=mode)
    office.dead_letter(3)
    office.sweep()
    # No plan can be made of this one, since it has no source to go back to.
    office.send_orders(1, kind="Direct")
    office.sweep()
    process, keyboard = until_asked(office, "redrive", office.name, "--limit", "2", "--no-canary")
    os.write(keyboard, b"y\r")
    assert (process.wait(60), len(office.consume())) == (0, 2)
    assert office.statuses() == {"redriven": 2, "open": 2}


def test_a_managed_move_deletes_only_after_a_yes_and_archives_late_arrivals(office):
    office.dead_letter(3)
    office.proxy.deny(lambda step: step == "DeleteMessageBatch")
    office.dlo("discard", office.name, "--all", "--limit", "1", "--yes", status=1)
    office.proxy.deny(lambda step: step == "StartMessageMoveTask")

    process, keyboard = until_asked(office, "redrive", office.name, "--managed")
    os.write(keyboard, b"n\r")
    assert (process.wait(60), office.depth()) == (4, (3, 0))

    process, keyboard = until_asked(office, "redrive", office.name, "--managed")
    (late,) = office.dead_letter(1, kind="Late")
    os.write(keyboard, b"y\r")
    assert (process.wait(60), office.depth()) == (1, (3, 0))
    assert late in office.archived_ids()


def test_it_never_guesses_a_destination_and_refuses_a_record_with_no_payload(office):
    office.dead_letter(1)
    office.send_orders(1, kind="Direct")
    redrive = ["redrive", office.name, "--yes", "--no-canary"]
    assert "choose one with --to" in office.dlo(*redrive, status=1).stderr
    office.send([{"KinesisBatchInfo": {"streamArn": "s/x"}}])
    assert "holds no payload" in office.dlo(*redrive, "--to", office.source, status=1).stderr
    assert (office.consume(), office.depth()) == ([], (3, 0))


def test_the_canary_decides(office):
    office.dead_letter(6)

    def verdict(status):
        arguments = ["redrive", office.name, "--yes", "--canary-wait", "3s"]
        outcome = office.dlo_json(*arguments, status=status)["outcome"]
        return outcome["canary"]["result"], outcome["sent"]

    with consumer(office.fail_everything):
        assert verdict(5) == ("failed", 1)
    assert verdict(3) == ("inconclusive", 1), "no consumer is running"
    with consumer(office.consume):
        assert verdict(0) == ("passed", 5)


def test_a_canary_that_cannot_be_seen_is_inconclusive(make_office):
    office = make_office(fifo=True)
    office.dead_letter(15)
    redrive = ["redrive", office.name, "--yes", "--canary-wait", "2"]
    with consumer(office.fail_everything):
        assert "behind others of its FIFO group" in office.dlo(*redrive, status=3).stdout
    elsewhere = office.create_queue(f"other-{office.source_name}")
    assert "does not dead-letter into" in office.dlo(*redrive, "--to", elsewhere, status=3).stdout


def test_it_stops_when_too_many_come_back(office):
    office.dead_letter(100)
    policy = json.dumps({"deadLetterTargetArn": office.arn, "maxReceiveCount": 3})
    office.sqs.set_queue_attributes(
        QueueUrl=office.source, Attributes={"RedrivePolicy": policy, "VisibilityTimeout": "1"}
    )
    attempts = []

    def fail_slowly():
        reply = office.sqs.receive_message(QueueUrl=office.source, MaxNumberOfMessages=10)
        attempts.extend(message["MessageId"] for message in reply.get("Messages", []))

    with consumer(fail_slowly):
        arguments = ["--yes", "--no-canary", "--rate", "5", "--max-returns", "2"]
        outcome = office.dlo_json("redrive", office.name, *arguments, status=5)["outcome"]
    assert attempts.count(attempts[0]) == 3, "a letter comes back only after its retries"
    assert 2 < outcome["returned"] <= outcome["sent"] <= 50
    office.fail_everything()
    assert office.depth() == (100, 0)


@pytest.mark.parametrize("refused", ["PUT letters", "SendMessageBatch", "PUT actions"])
def test_a_letter_is_deleted_only_after_it_is_archived_sent_and_recorded(office, refused):
    office.dead_letter(4)
    office.proxy.deny(lambda step: step == refused)
    office.dlo("redrive", office.name, "--yes", "--no-canary", status=1)
    assert (office.depth(), len(office.consume())) == ((4, 0), 4 if refused == "PUT actions" else 0)


def test_what_was_sent_is_reported_when_the_queue_cannot_be_given_back(office):
    office.dead_letter(40)
    steps = office.proxy.steps
    office.proxy.deny(lambda step: step == "PUT counts" and "PUT actions" in steps)
    done = office.dlo("redrive", office.name, "--yes", "--no-canary", "--rate", "500", status=1)
    assert ("Sent 40 letters" in done.stdout, "AccessDenied" in done.stderr) == (True, True)
    assert len(office.consume()) == 40


def test_a_discard_that_the_journal_refuses_claims_none(office):
    office.dead_letter(5)
    office.proxy.deny(lambda step: step == "PUT actions")
    done = office.dlo("discard", office.name, "--all", "--yes", status=1)
    assert "Discarded 0 letters" in done.stdout
    assert (office.depth(), office.statuses()) == ((5, 0), {"open": 5})


def test_a_refused_entry_stays_and_holds_back_its_group(make_office):
    office = make_office(fifo=True)
    office.dead_letter(4)

    def refuse_the_second(step, request, forward):
        if (
            step != "SendMessageBatch"
            or '"n": 1' not in request.json()["Entries"][0]["MessageBody"]
        ):
            return forward()
        failure = {"Id": "0", "Code": "InvalidMessageContents", "SenderFault": True}
        return Response.of_json(200, {"Successful": [], "Failed": [failure]})

    office.proxy.intercept = refuse_the_second
    assert sum(office.redrive(status=3)["refused"].values()) == 3
    assert (office.consumed_numbers(), office.depth()) == ([0], (3, 0))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_is_carried_on(office, ending):
    office.dead_letter(30)
    process = office.start_dlo("redrive", office.name, "--yes", "--no-canary", "--rate", "10")

    def end_after_the_journal(step, request, forward):
        response = forward()
        if step == "PUT actions":
            process.send_signal(ending)
        return response

    office.proxy.intercept = end_after_the_journal
    assert process.wait() == (130 if ending == signal.SIGINT else -9)
    office.proxy.deny(lambda step: False)
    wait_for("the letters to show again", lambda: office.depth()[1] == 0)
    assert office.redrive()["sent"] == 20
    assert (sorted(office.consumed_numbers()), office.depth()) == (list(range(30)), (0, 0))
    assert office.dlo_json("incidents", "--all")[0]["redriven"] == 30


def test_letters_that_left_come_back_only_from_the_archive_with_a_warning(office):
    office.dead_letter(3)
    office.sweep()
    office.sqs.purge_queue(QueueUrl=office.dlq)
    assert office.redrive()["sent"] == 0
    office.sweep()
    done = office.dlo("redrive", office.name, "--from", "archive", "--yes", "--no-canary")
    assert "may already have sent them" in done.stderr
    assert len(office.consume()) == 3


def test_a_letter_that_was_stored_and_never_committed_is_not_taken_for_drained(make_office):
    office = make_office(mode="drain")
    office.dead_letter(2)
    office.sweep()
    office.send([{"type": "OrderPlaced", "n": 7}], queue=office.source)
    office.fail_everything()
    office.proxy.deny(lambda step: step == "PUT index")
    assert not office.sweep()["complete"]
    office.proxy.deny(lambda step: False)
    office.sqs.purge_queue(QueueUrl=office.dlq)

    assert (len(office.archived()), office.redrive()["sent"]) == (3, 2)
    assert sorted(office.consumed_numbers()) == [0, 1]
    assert office.redrive("--from", "archive")["sent"] == 1


def test_an_edited_file_is_checked_whole_and_then_replaces_its_letters(office, tmp_path):
    office.dead_letter(3)
    office.sweep()
    records = [
        json.loads(line) for line in office.dlo("letters", "--limit", "2").stdout.splitlines()
    ]
    path = tmp_path / "fix.jsonl"

    def save(*bodies):
        path.write_text(
            "\r\n".join(
                json.dumps(it | {"body": body}) for it, body in zip(records, bodies, strict=True)
            )
        )

    save("fixed", "")
    assert "line 2" in office.dlo("redrive", office.name, "--file", path, "--yes", status=1).stderr
    path.write_text(json.dumps(records[0] | {"message_id": "made-up"}))
    assert (
        "has no letter" in office.dlo("redrive", office.name, "--file", path, "-y", status=1).stderr
    )
    save("fixed", "also fixed")
    assert [office.redrive("--file", path)["sent"] for _ in range(2)] == [2, 0]
    assert sorted(it["Body"] for it in office.consume()) == ["also fixed", "fixed"]
    assert office.depth() == (1, 0)


@both_modes
def test_discard_closes_chosen_letters_and_the_archive_keeps_them(make_office, mode):
    office = make_office(mode=mode)
    office.drop_orders(3)
    unswept = office.send_orders(2)
    office.send_orders(1, kind="Refund")
    office.dlo("discard", office.name, "--yes", status=2)
    assert (
        office.dlo_json("discard", office.name, "--regex", "OrderPlaced", "-y")["outcome"][
            "discarded"
        ]
        == 5
    )
    assert (office.depth(), [it["kind"] for it in office.dlo_json("incidents")]) == (
        (1, 0),
        ["Refund"],
    )
    assert set(unswept) < set(office.archived_ids())


def test_a_segment_that_takes_longer_to_send_than_a_download_may_last_costs_no_other(make_office):
    office = make_office(mode="drain")
    for count in [50, 1]:
        office.dead_letter(count)
        office.sweep()
    _, second = office.keys("letters/")

    def answer_later(step, request, forward):
        time.sleep(0.5 * request.route.endswith(second.rsplit("/", 1)[1]))
        return forward()

    office.proxy.intercept = answer_later
    done = office.dlo_json("redrive", office.name, "--yes", "--no-canary", "--rate", "1")
    assert done["outcome"]["sent"] == 51
