"""Every letter has one status, and time changes it in ways that people are told of."""

import pytest

from events import sample

both_modes = pytest.mark.parametrize("mode", ["keep", "drain"])


def figures(office, *names):
    (incident,) = office.dlo_json("incidents", "--all")
    return {name: incident[name] for name in names}


def test_a_purged_letter_is_told_from_more_drained_ones_than_a_sweep_remembers(make_fast_office):
    office = make_fast_office()
    office.environment["AWS_ENDPOINT_URL"] = office.aws.url
    (purged,) = office.flood([{"type": "OrderPlaced"}])
    office.sweep()
    office.sqs.purge_queue(QueueUrl=office.dlq)
    office.flood([{"type": "OrderPlaced"}] * 21_000)
    assert office.sweep(seconds=240, DLO_MODE="drain")["deleted"] == 21_000
    assert [it["message_id"] for it in office.letters("--status", "left")] == [purged]

    redrive = ["redrive", office.name, "--yes", "--no-canary", "--rate", "10000"]
    assert office.dlo_json(*redrive)["outcome"]["sent"] == 21_000
    assert office.dlo_json(*redrive, "--from", "archive")["outcome"]["sent"] == 1
    assert office.aws.depth(office.source) == (21_001, 0)
    assert office.statuses() == {"redriven": 21_001}
    assert figures(office, "open", "left", "redriven") == {"open": 0, "left": 0, "redriven": 21_001}


@both_modes
@pytest.mark.parametrize("fifo", [False, True])
def test_a_letter_that_comes_back_counts_once_and_has_a_line_for_each_attempt(
    make_office, mode, fifo
):
    office = make_office(mode=mode, fifo=fifo)
    first_attempts = office.dead_letter(5)
    office.sweep()
    assert office.redrive("--limit", "3")["sent"] == 3
    (message,) = office.sqs.receive_message(QueueUrl=office.source)["Messages"]
    office.sqs.delete_message(QueueUrl=office.source, ReceiptHandle=message["ReceiptHandle"])
    office.fail_everything()
    office.sweep()

    assert office.statuses() == {"open": 4, "returned": 2, "redriven": 1}
    counts = {"letters": 5, "open": 4, "redriven": 1, "returned": 2}
    assert figures(office, *counts) == counts
    returned = {it["message_id"] for it in office.letters("--status", "returned")}
    assert returned < set(first_attempts)

    assert office.redrive("--from", "archive")["sent"] == 4
    assert len(set(office.consumed_numbers())) == 4
    assert office.statuses() == {"returned": 2, "redriven": 5}


def test_drained_letters_age_after_a_warning_and_their_ticket_says_so(make_office, github, slack):
    office = make_office(mode="drain")
    office.dead_letter(40)

    def news_after(days):
        """What the ticket and chat are told by the schedule."""
        comments, messages = len(issue.comments), len(slack.messages)
        office.pass_days(days)
        office.sweep(sample("schedule"))
        office.tell()
        return "".join(issue.comments[comments:]), "".join(slack.texts()[messages:])

    office.sweep()
    office.tell()
    (issue,) = github.issues
    assert all("about to expire" in text for text in news_after(13))
    assert office.statuses() == {"open": 40}
    assert all("40 letters closed with age" in text for text in news_after(2))
    assert "40 closed with age" in issue.text
    assert news_after(1) == ("", "")
    assert office.statuses() == {"aged": 40}
    assert figures(office, "open", "aged") == {"open": 0, "aged": 40}
    assert [office.redrive(*it)["sent"] for it in [[], ["--from", "archive"]]] == [0, 40]


@both_modes
def test_the_archive_of_a_deleted_queue_can_be_muted_and_redriven(make_office, mode):
    office = make_office(mode=mode)
    office.dead_letter(3)
    office.sweep()
    office.sqs.delete_queue(QueueUrl=office.dlq)
    office.sqs.set_queue_attributes(QueueUrl=office.source, Attributes={"RedrivePolicy": ""})

    (incident,) = office.incidents()
    office.dlo("mute", incident)
    assert figures(office, "mute")["mute"]
    assert [office.redrive("--from", "archive")["sent"] for _ in range(2)] == [3, 0]
    assert (sorted(office.consumed_numbers()), office.statuses()) == ([0, 1, 2], {"redriven": 3})


@pytest.mark.parametrize("event", ["everything", "schedule"])
@pytest.mark.parametrize(("mode", "status"), [("keep", "left"), ("drain", "aged")])
def test_the_incidents_of_a_deleted_queue_close_and_leave_the_ledger(
    make_office, mode, status, event
):
    office = make_office(mode=mode)
    office.drop_orders(3)
    office.sqs.delete_queue(QueueUrl=office.dlq)
    office.pass_days(15)
    assert office.sweep(sample(event))["reason"] == "queue_missing"
    assert (office.statuses(), office.dlo_json("incidents")) == ({status: 3}, [])
    office.pass_days(31)
    office.sweep(sample(event))
    assert office.dlo_json("incidents", "--all") == []


def test_a_mute_with_no_end_outlasts_any_quiet_time(make_office, github, slack):
    office = make_office(mode="drain")
    office.drop_orders(2)
    office.drop_orders(1, kind="Refund")
    muted = office.dlo_json("incidents")[0]["id"]
    office.dlo("mute", muted)
    office.dlo("discard", office.name, "--all", "--yes")
    office.pass_days(31)
    office.sweep()
    assert list(office.incidents()) == [muted]

    office.drop_orders(2)
    office.tell()
    (digest,) = slack.texts()
    assert (github.issues, "Weekly digest" in digest, "muted" in digest) == ([], True, True)
    assert figures(office, "id", "open") == {"id": muted, "open": 2}
