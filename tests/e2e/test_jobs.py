"""A redrive as a job that other terminals can see and steer."""

import signal
import time

from harness.serving import Response, wait_for


def start_watching(office, *options):
    """A redrive that has sent its first wave, and would watch it for minutes."""
    process = office.start_dlo("redrive", office.name, "--yes", "--rate", "500", *options)
    while "Wave 1" not in (line := process.stderr.readline()):
        assert line, "it ended before its first wave"
    assert "Watching for returns for" in line
    return process, line.split("To go on now: dlo ")[1].split()


def test_a_job_is_listed_followed_let_go_on_and_cancelled_from_another_terminal(office):
    office.dead_letter(30)
    process, go_on = start_watching(office)
    (job,) = office.dlo_json("jobs")
    assert (job["state"], job["handled"], job["letters"]) == ("running", 1, 30)
    assert "1 of 30 sent" in office.dlo("jobs").stdout
    follower = office.start_dlo("jobs", "follow", job["id"][:4].upper())

    office.dlo(*go_on)
    wait_for("the second wave", lambda: office.dlo_json("jobs")[0]["handled"] == 11)
    assert "11 of 30 sent, cancelled" in office.dlo("jobs", "cancel", job["id"]).stdout
    assert (process.wait(60), follower.wait(60)) == (3, 3)
    assert (len(office.consume()), office.depth()) == (11, (19, 0))
    assert (office.dlo_json("jobs"), len(office.dlo_json("jobs", "--all"))) == ([], 1)
    assert "has ended" in office.dlo("jobs", "continue", job["id"], "--yes", status=1).stderr


def test_a_paused_job_is_continued_with_the_letters_that_were_approved(office):
    office.dead_letter(8)
    process, go_on = start_watching(office, "--limit", "6", "--canary-wait", "20s")
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    office.consume()
    office.dead_letter(3, kind="Late")
    (job,) = office.dlo_json("jobs")
    assert job["state"] == "paused"
    office.dlo(*go_on)
    assert "is watching no wave" in office.dlo(*go_on, status=1).stderr

    assert "pass --yes" in office.dlo("jobs", "continue", job["id"], status=4).stderr
    process = office.start_dlo("jobs", "continue", job["id"], "--yes")
    wait_for("the second wave", lambda: office.dlo_json("jobs")[0]["handled"] == 6)
    sent = office.consume()
    assert process.wait(90) == 0
    assert len(sent) == 5
    assert all("OrderPlaced" in message["Body"] for message in sent)
    assert office.depth() == (5, 0)


def test_the_office_works_on_while_a_wave_is_watched(office, github):
    office.dead_letter(5)
    office.sweep()
    office.run("open-ticket")
    process, _ = start_watching(office)
    office.send_orders(2, kind="Refund")
    wait_for("a sweep", lambda: office.sweep()["complete"])
    office.run("open-ticket")
    (refunds,) = (it["id"] for it in office.dlo_json("incidents") if it["kind"] == "Refund")
    office.dlo("mute", refunds)
    assert office.redrive("--incident", refunds, "--to", office.source_name)["sent"] == 2
    assert (len(github.issues), process.poll()) == (2, None)


def test_an_unknown_job_is_refused_by_name(office):
    office.dead_letter(1)
    office.sweep()
    assert "dlo jobs" in office.dlo("jobs", "cancel", "feed", status=1).stderr


def test_a_throttle_that_outlasts_a_turn_does_not_end_the_job(office):
    office.dead_letter(3)
    sends_at = []

    def throttle(step, _request, forward):
        if step == "SendMessageBatch":
            sends_at.append(time.monotonic())
            if sends_at[-1] - sends_at[0] < 30:
                return Response.of_json(400, {"__type": "RequestThrottled", "message": "slow"})
        return forward()

    office.proxy.intercept = throttle
    assert (office.redrive()["sent"], office.depth()) == (3, (0, 0))


def test_an_interrupt_while_another_holds_the_queue_is_no_failure(office):
    office.dead_letter(3)
    office.kill_holder()
    process = office.start_dlo("redrive", office.name, "--yes")
    assert "Waiting for" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 130


def test_following_a_job_that_left_letters_unsent_exits_as_done_in_part(office):
    office.dead_letter(1)
    failed = [{"Id": "0", "Code": "InvalidMessageContents", "SenderFault": True}]
    office.proxy.intercept = lambda step, _request, forward: (
        Response.of_json(200, {"Successful": [], "Failed": failed})
        if step == "SendMessageBatch"
        else forward()
    )
    job = office.redrive(status=3)["job"]
    assert "0 of 1 sent, done in part" in office.dlo("jobs", "follow", job, status=3).stdout
