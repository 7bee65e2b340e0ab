from concurrent.futures import ThreadPoolExecutor

import pytest

from events import alarm, batch, failed, sample
from harness.function import InvocationError
from harness.serving import Response
from harness.stand_ins import SlackBot, Teams


def test_an_incident_is_announced_once_with_its_ticket(office, github, slack):
    office.send_orders(4)
    office.sweep()
    assert office.run("alarm-to-chat")["posted"] == 0, "it waits for the ticket"
    office.run("open-ticket")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: office.run("alarm-to-chat"), range(4)))
    (text,) = slack.texts()
    assert "4 letters" in text
    assert github.issues[0].url in text


def test_an_alarm_that_sqs_did_not_bring_fails_the_invocation(office, slack):
    slack.refusals.append(Response(410, b"channel_is_archived"))
    with pytest.raises(InvocationError, match=r"NotDelivered.*channel_is_archived"):
        office.run("alarm-to-chat", alarm(office.name))


def test_chat_says_recovered_only_when_no_letter_is_open(office, slack):
    cleared = batch(alarm(office.name, "OK", previous="ALARM"))
    office.send_orders(2)
    office.sweep()
    office.run("alarm-to-chat", cleared)
    office.sqs.purge_queue(QueueUrl=office.dlq)
    office.sweep()
    office.run("alarm-to-chat", cleared)
    office.run("alarm-to-chat", batch(alarm(office.name, "OK", previous="INSUFFICIENT_DATA")))
    titles = [message["text"].split(":")[0] for message in slack.messages]
    assert titles == ["Alarm is OK, with 2 letters still open", "Recovered"], "and no first OK"


def test_an_alarm_is_posted_though_s3_is_unreachable(office, slack):
    office.proxy.deny(lambda step: step.startswith("GET"))
    assert failed(office.run("alarm-to-chat", batch(alarm(office.name)))) == []
    assert "could not be read from S3" in slack.texts()[0]


def test_a_thread_that_takes_no_reply_is_answered_in_the_channel(office):
    bot = office.use(SlackBot)
    bot.allows_threads = False
    for count in [1, 9]:
        office.drop_orders(count)
        assert office.run("alarm-to-chat", DLO_TRACKER="")["errors"] == []
    assert [(it["text"][:5], "thread_ts" in it) for it in bot.messages] == [
        ("New: ", False),
        ("Grown", False),
    ]


def test_a_refused_message_keeps_back_no_other(office, slack):
    office.send_orders(2, kind="Refund")
    office.drop_orders(1)
    slack.refusals.append(Response(400, b"invalid_blocks"))
    function, nudge = office.function("alarm-to-chat", DLO_TRACKER=""), {"nudge": office.name}
    assert failed(function.invoke(batch(nudge))) == ["m0"]
    assert ["OrderPlaced" in text for text in slack.texts()] == [True]
    assert (failed(function.invoke(batch(nudge))), len(slack.messages)) == ([], 2)


def test_a_line_after_60_silent_days_keeps_a_teams_flow_on(office):
    teams = office.use(Teams)
    function = office.function("alarm-to-chat")

    def posts_after(days):
        office.pass_days(days)
        teams.pass_days(days)
        return function.invoke(sample("schedule"))["posted"]

    assert [posts_after(days) for days in [0, 59, 1, 0, 30]] == [0, 0, 1, 0, 0]
    assert "still connected" in teams.texts()[0]
    function.invoke(alarm(office.name))
    assert [posts_after(days) for days in [59, 1]] == [0, 1], "any post starts the count again"
