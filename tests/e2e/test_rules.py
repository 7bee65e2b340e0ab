"""What a team chooses to hear. shared/model/tests/model/rules.rs has the cases that take days."""

import json
from collections import Counter

import pytest

from events import alarm, batch, sample
from harness.stand_ins import PagerDuty


@pytest.fixture
def office(make_fast_office):
    return make_fast_office(mode="drain")


def sweep_and_tell(office, *bodies):
    office.flood(bodies)
    office.sweep()
    office.tell()


def test_nothing_is_told_below_the_minimum_and_dlo_says_why(office, github, slack):
    pager = office.use(PagerDuty)
    office.environment["DLO_SETTINGS"] = "MIN_LETTERS=50; PAGE=warning"
    office.tag(min_letters="3")
    office.send_orders(2)
    function = office.function("archive-to-s3", DLO_STACK="s")
    function.invoke()
    office.tell()
    office.run("alarm-to-chat", batch(alarm(office.name)))
    assert (github.issues, slack.messages, pager.alerts, len(office.archived())) == ([], [], [], 2)
    total = function.metrics()[-1]
    assert (total["OpenLetters"], total["OldestLetterAge"]) == (2, 0), "no alarm gives it away"
    assert "ActionableLetters" not in total

    (listed,) = office.dlo_json("incidents")
    assert (listed["open"], listed["held_by"]) == (2, "too_few_letters")
    assert "(held back)" in office.dlo("incidents").stdout
    assert office.dlo_json("report")["total"]["open_now"] == 2
    shown = office.dlo("show", listed["id"]).stdout
    assert "Chat: not told, because it has 2 open letters and dlo:min-letters is 3" in shown
    assert "dlo:min-letters=3, from the queue's tag" in shown
    assert "dlo:page=warning, the stack's default" in shown

    office.send_orders(1)
    function.invoke()
    office.run("alarm-to-chat")
    assert (slack.messages, pager.alerts) == ([], []), "they wait for the ticket's link"
    office.tell()
    assert (len(github.issues), len(slack.messages), len(pager.alerts)) == (1, 1, 1)
    assert function.metrics()[-1]["ActionableLetters"] == 3
    shown = office.dlo_json("show", listed["id"])
    assert (shown["held_by"], shown["told"]["chat"]) == (None, "told")
    assert shown["rules"][0] == {"tag": "dlo:min-letters", "value": "3", "set_by": "tag"}


def test_what_is_held_back_is_in_the_digest_and_is_told_before_it_expires(office, github, slack):
    office.tag(min_letters="10")
    sweep_and_tell(office, {"type": "OrderPlaced"})
    for days, tickets in [(8, 0), (5, 1)]:
        office.pass_days(days)
        sweep_and_tell(office)
        assert len(github.issues) == tickets
    digest, told = slack.texts()
    assert "Held back as too few:* 1 letter in 1 incident" in digest
    assert "about to expire" in told and github.issues[0].url in told


def test_an_ignored_kind_hides_no_cause_and_an_ignored_id_is_quiet(office, github, slack):
    office.tag(ignore="heartbeat")
    failing = {"type": "Heartbeat", "error": "KeyExpired: rotate it"}
    sweep_and_tell(office, *[{"type": "Heartbeat"}] * 5, failing)
    assert (len(slack.messages), ["KeyExpired" in it.title for it in github.issues]) == (1, [True])
    ignored, told = office.dlo_json("incidents")
    assert (ignored["open"], ignored["held_by"], told["held_by"]) == (5, "ignored_kind", None)

    office.tag(ignore=f"Heartbeat {told['id']}")
    sweep_and_tell(office, *[failing] * 20)
    assert (len(slack.messages), github.issues[0].comments, office.counted()) == (1, [], 26)
    assert "quiet now because dlo:ignore has its id" in office.dlo("show", told["id"]).stdout


def test_a_tag_that_cannot_be_read_is_reported_once_and_the_default_applies(office, github, slack):
    office.environment["DLO_SETTINGS"] = "MIN_LETTERS=2; MENTION=<@U04AB12CD>"
    office.tag(min_letters="few", mention="ana", page="critical")
    for _ in range(2):
        sweep_and_tell(office, {"type": "OrderPlaced"})
    tags, new = slack.messages
    problems = ["dlo:min-letters=few is not a whole number", "Slack ids", "to have a PagerSecret"]
    assert all(problem in slack.read(tags) for problem in problems)
    assert (slack.notified(tags), slack.notified(new)) == (set(), {"U04AB12CD"})

    findings = office.dlo_json("doctor", office.name, status=3)["findings"]
    found = [it["problem"] for it in findings if it["code"] == "bad_tag"]
    assert [any(problem in it for it in found) for problem in problems] == [True] * 3


def test_the_stack_reads_the_tags_of_a_queue_that_dlo_swept_first(office, github):
    office.tag(min_letters="5")
    office.send_orders(1)
    office.dlo("sweep", office.name, "--mode", "drain")
    tickets = office.create_queue("tickets")
    office.sweep(sample("schedule"), DLO_TICKET_QUEUE_URL=tickets)
    assert (office.consume(tickets), office.run("open-ticket")["queues"][0]["done"]) == ([], [])


@pytest.mark.parametrize("notifiers", ["both", "pager"])
def test_rules_add_no_request_to_a_quiet_sweep_of_200_queues(make_fast_office, notifiers):
    office = make_fast_office()
    rules = {
        "dlo:min-letters": "2",
        "dlo:ignore": "Ping",
        "dlo:mention": "here",
        "dlo:page": "info",
    }
    nudges = {f"DLO_{it}_QUEUE_URL": office.create_queue(it) for it in ["TICKET", "CHAT"]}

    def requests(stem, tags, **variables):
        urls = [office.create_queue(f"{stem}-{number}", tags) for number in range(200)]
        office.send_orders(2, queue=urls[0])
        own = {"DLO_QUEUES": f"{stem}-*", "DLO_TRACKER": "", "DLO_PAGER_KEY": PagerDuty.token}
        own |= office.use(PagerDuty).variables() | nudges | variables
        function = office.function("archive-to-s3", **own)
        assert sum(it["new"] for it in function.invoke(sample("schedule"))["queues"]) == 2
        office.run("open-ticket", batch({"nudge": f"{stem}-0"}))
        office.run("alarm-to-chat", batch({"nudge": f"{stem}-0"}), **own)
        office.aws.take_requests()
        assert all(it["skipped"] for it in function.invoke(sample("schedule"))["queues"])
        return Counter(office.aws.take_requests())

    plain = requests("plain", {})
    assert requests("ruled", rules, DLO_NOTIFIERS=notifiers) == plain
    assert plain.total() == 2 * 200 + 3, json.dumps(plain)
