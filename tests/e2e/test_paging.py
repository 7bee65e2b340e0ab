"""PagerDuty. shared/model/tests/model/paging.rs has the cases that take hours."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from test_storm import KINDS

from events import batch, failed, sample
from harness.function import InvocationError
from harness.serving import Response, wait_for
from harness.stand_ins import PagerDuty


@pytest.fixture
def office(make_fast_office):
    return make_fast_office(mode="drain", tags={"dlo:page": "Critical"})


@pytest.fixture
def pager(office):
    return office.use(PagerDuty)


def states(office, pager):
    """Whether each alert so far is open, once the functions have done what is due."""
    office.tell()
    return [alert.is_open for alert in pager.alerts]


def test_an_incident_is_one_alert_until_it_is_muted_or_cleared(office, pager, github):
    letter = {"type": "Paid", "card": "sesame", "error": "NoAccount: none for ana@example.org"}

    def after(letters):
        office.flood([letter] * letters)
        office.sweep()
        return states(office, pager)

    assert after(3) == [True]
    event = pager.alerts[0].event
    assert pager.alerts[0].summary.endswith(
        "Paid fails with NoAccount: none for [email] (3 letters)"
    )
    assert (event["payload"]["severity"], event["payload"]["source"]) == ("critical", office.arn)
    assert event["links"][0] == {"text": "Ticket", "href": github.issues[0].url}
    assert not any(private in json.dumps(event) for private in ["sesame", "ana@"])

    pager.alerts[0].is_open = False
    assert after(100) == [False], "a person has resolved it, and is not woken again"
    office.dlo("discard", office.name, "--all", "--yes")
    assert (states(office, pager), after(1)) == ([False], [False, True])

    (incident,) = office.incidents()
    assert "Page: sent as critical" in office.dlo("show", incident).stdout
    office.dlo("mute", incident)
    assert states(office, pager) == [False, False]
    office.dlo("unmute", incident)
    assert states(office, pager) == [False, False]


def test_a_storm_in_many_queues_is_one_page(office, pager):
    names = [f"{office.name}-{number}" for number in range(7)]
    for name in names:
        office.send_orders(1, queue=office.create_queue(name, {"dlo:page": "critical"}))
    office.flood([{"type": kind} for kind in KINDS[:300]])
    office.environment["DLO_QUEUES"] = ",".join([office.name, *names])
    office.run("archive-to-s3")
    assert states(office, pager) == [True]
    assert "many failures at once" in pager.alerts[0].summary

    for name in [office.name, *names[1:]]:
        office.dlo("discard", name, "--all", "--yes")
    assert states(office, pager) == [True]
    office.dlo("discard", names[0], "--all", "--yes")
    assert states(office, pager) == [False]


def test_a_page_that_fails_raises_the_alarm_and_is_tried_again(office, pager, slack):
    office.drop_orders(1)
    function = office.function("alarm-to-chat", DLO_TRACKER="", DLO_STACK="s")
    nudge = batch({"nudge": office.name})
    pager.refusals.append(Response(400, f"no such key {pager.token}".encode()))
    report = function.invoke(nudge)
    assert (failed(report), pager.requests, len(slack.messages)) == (["m0"], 1, 1)
    assert [(it["FailedPages"], it["FailedDeliveries"]) for it in function.metrics()] == [(1, 1)]
    shown = office.dlo("show", *office.incidents()).stdout
    assert "not delivered yet: PagerDuty answered 400" in shown
    assert "standInSecret" not in json.dumps(report) + function.log() + shown

    pager.refusals.append(pager.rate_limit(0))
    pager.answers_to_lose = 1
    report = function.invoke(nudge, seconds=30)
    assert (failed(report), report["paged"], len(pager.alerts), len(slack.messages)) == (
        [],
        1,
        1,
        1,
    )


@pytest.mark.parametrize("hangs", ["chat", "pager"])
def test_neither_waits_for_the_other_when_that_hangs(office, pager, slack, hangs):
    stuck, delivered = (slack, pager.alerts) if hangs == "chat" else (pager, slack.messages)
    answer, act = threading.Event(), stuck.act
    stuck.act = lambda request: answer.wait() and act(request)
    with ThreadPoolExecutor() as pool:
        try:
            # The second run finds the lease of the one that hangs still held by the first.
            for told, kind in enumerate(["Paid", "Refund"], 1):
                office.drop_orders(1, kind=kind)
                pool.submit(office.run, "alarm-to-chat", DLO_TRACKER="")
                wait_for("the other service", lambda told=told: len(delivered) == told, 10)
        finally:
            answer.set()


def test_with_no_chat_a_sweep_nudges_until_the_page_is_sent(office, pager, slack):
    nudges = office.create_queue("nudges")
    office.environment |= {"DLO_CHAT": "", "DLO_TRACKER": "", "DLO_NOTIFIERS": "pager"}
    office.environment["DLO_CHAT_QUEUE_URL"] = nudges
    office.drop_orders(1)
    assert len(office.consume(nudges)) == 1
    office.sweep(sample("schedule"))
    (nudge,) = office.consume(nudges)
    office.run("alarm-to-chat", batch(json.loads(nudge["Body"])))
    office.sweep(sample("schedule"))
    assert (len(pager.alerts), slack.messages, office.consume(nudges)) == (1, [], [])


@pytest.mark.parametrize("flags", [[], ["--page"]])
def test_a_drill_pages_and_mentions_only_when_asked(office, pager, slack, flags):
    office.tag(min_letters="100", mention="here")
    office.environment |= {
        f"DLO_{it}_QUEUE_URL": office.create_queue(it) for it in ["TICKET", "CHAT"]
    }
    drill = office.start_dlo("drill", office.name, "--json", *flags)
    wait_for("the drill's letter", lambda: sum(office.depth()))
    office.sweep()
    office.tell()
    hops = [hop["name"] for hop in json.load(drill.stdout)["hops"] if hop["seconds"]]
    assert (hops, drill.wait()) == (["archive", "ticket", "chat"] + ["page"] * len(flags), 0)
    assert states(office, pager) == [False] * len(flags)
    assert len(slack.notified(slack.messages[0])) == len(flags)


def test_an_incident_of_a_storm_pages_when_its_ticket_is_reopened(office, pager, github):
    office.flood([{"type": kind} for kind in KINDS[:8]])
    office.sweep()
    assert states(office, pager) == [True]
    pager.alerts[0].is_open = False
    for issue in github.issues:
        issue.set_state("done")
    office.pass_days(1)
    office.flood([{"type": kind} for kind in KINDS[:8]])
    office.sweep()
    assert any(states(office, pager))


def test_a_return_pages_though_the_answer_to_a_resolve_was_lost(office, pager):
    office.drop_orders(1)
    assert states(office, pager) == [True]
    office.dlo("discard", office.name, "--all", "--yes")
    pager.answers_to_lose = 100
    assert office.run("alarm-to-chat", DLO_TRACKER="")["errors"]
    pager.answers_to_lose = 0
    office.drop_orders(1)
    assert states(office, pager) == [False, True]


@pytest.mark.parametrize("wrong", ["DLO_PAGER_URL", "DLO_CHAT"])
def test_a_wrong_setting_of_one_stops_only_that_and_raises_the_alarm(office, pager, slack, wrong):
    office.drop_orders(1)
    function = office.function("alarm-to-chat", DLO_TRACKER="", DLO_STACK="s", **{wrong: "x.test"})
    if wrong == "DLO_CHAT":
        with pytest.raises(InvocationError, match="`DLO_CHAT` is `x"):
            function.invoke(batch({"nudge": office.name}))
    else:
        assert not failed(function.invoke(batch({"nudge": office.name})))
    served = (1, 0) if wrong == "DLO_CHAT" else (0, 1)
    assert (len(pager.alerts), len(slack.messages)) == served
    assert [it["FailedDeliveries"] for it in function.metrics()] == [1]
