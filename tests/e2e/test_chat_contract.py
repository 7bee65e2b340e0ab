"""One suite for every chat service."""

import json
import re
from collections import deque

import pytest

from events import alarm, batch, failed
from harness.serving import Response
from harness.stand_ins import Discord, Slack, SlackBot, Teams


@pytest.fixture(params=[Slack, SlackBot, Teams, Discord])
def channel(request, office):
    with request.param() as server:
        office.connect(server)
        yield server


def test_an_incident_is_told_with_its_link_and_again_only_when_tenfold(office, github, channel):
    for count in [2, 3, 15]:
        office.drop_orders(count)
        office.run("open-ticket")
        office.run("alarm-to-chat")
    new, grown = channel.texts()
    assert all(text in new for text in ["2 letters", github.issues[0].url])
    assert "from 2 to 20 letters" in grown
    if isinstance(channel, Teams):
        button = channel.messages[0]["actions"][0]
        assert button == {"type": "Action.OpenUrl", "title": "Ticket", "url": github.issues[0].url}
    if isinstance(channel, SlackBot):
        first, reply = channel.messages
        assert (reply["thread_ts"], reply["reply_broadcast"]) == (first["ts"], True)


def test_a_post_that_fails_is_retried_and_the_secret_is_never_shown(office, channel):
    office.drop_orders(1)
    function = office.function("alarm-to-chat", DLO_TRACKER="")
    event = batch(alarm(office.name), {"nudge": office.name})
    channel.refusals.extend([Response(500, f"Cannot POST {channel.secret()}".encode())] * 6)
    report = function.invoke(event)
    assert (failed(report), channel.messages) == (["m0", "m1"], [])
    assert "standInSecret" not in json.dumps(report) + function.log()
    channel.refusals.append(channel.rate_limit(1))
    assert (failed(function.invoke(event)), len(channel.messages)) == ([], 2)


def test_a_revoked_secret_fails_and_its_successor_needs_no_restart(office, channel):
    function, event = office.function("alarm-to-chat"), batch(alarm(office.name))
    function.invoke(event)
    channel.token += "Rotated"
    assert failed(function.invoke(event)) == ["m0"]
    office.rotate("DLO_CHAT_SECRET", channel.secret())
    assert (failed(function.invoke(event)), len(channel.messages)) == ([], 2)


def test_hostile_and_huge_text_stays_text_and_fits(office, channel, snapshot):
    office.drop_hostile()
    office.run("alarm-to-chat", DLO_TRACKER="")
    prose = "<!channel> @everyone ``` " + "<&>🐢 " * 2_000
    long = alarm(office.name) | {"AlarmDescription": prose, "NewStateReason": prose}
    text = {"TopicArn": "t", "Subject": "<@U1> *now*", "Message": prose}
    assert failed(office.run("alarm-to-chat", batch(long, text))) == []
    assert all("…" in text for text in channel.texts())
    assert len(channel.messages) == 3
    if isinstance(channel, Discord):
        assert all(it["allowed_mentions"] == {"parse": []} for it in channel.messages)
    else:
        assert "<!channel>" not in "".join(channel.texts())
    snapshot(type(channel).__name__.lower(), office, channel.messages[:1])


def test_only_the_tag_mentions_anyone_and_only_for_a_new_incident(office, channel):
    tag, people = {
        "slack": ("@U04AB12CD S04AB12CD here", {"U04AB12CD", "S04AB12CD", "here"}),
        "teams": ("ana@example.org", {"ana@example.org"}),
        "discord": ("8035111 role:9035222", {"8035111", "9035222"}),
    }[channel.kind]
    office.tag(mention=tag)
    error = "<@U9999> <@7777> <@&8888> <!channel> @everyone <at>ana@example.org</at>"
    for count in [1, 9]:
        office.send([{"type": "Job", "error": error}] * count)
        office.sweep()
        office.run("alarm-to-chat", DLO_TRACKER="")
    assert [channel.notified(message) for message in channel.messages] == [people, set()]


def test_a_sign_in_page_is_not_taken_for_a_post(office, channel):
    function, page = office.function("alarm-to-chat"), Response(200, b"<html>Sign in</html>")
    for answers in [
        [Response(302, headers={"Location": "/sign-in"}), Response(200, b"ok")],
        [page] * 3,
    ]:
        channel.refusals = deque(answers)
        assert failed(function.invoke(batch(alarm(office.name)))) == ["m0"]


def test_an_alarm_names_its_metric_and_keeps_its_numbers_links_and_lines(office, channel):
    runbook = "https://wiki.example/on_call/4111111111111111/db_lag"
    dimensions = [{"name": "DBInstanceIdentifier", "value": "shop_db"}]
    message = {
        "AlarmName": "lag",
        "NewStateValue": "ALARM",
        "Region": "EU (Ireland)",
        "AlarmDescription": f"Look at the replica.\r\nThen see {runbook}. password=hunter2",
        "NewStateReason": "[4222222222222.0, 83.66666666666669] is above 0.4111111111111111",
        "Trigger": {"Namespace": "AWS/RDS", "MetricName": "ReplicaLag", "Dimensions": dimensions},
    }
    topic = {"TopicArn": "arn:aws:sns:eu-west-1:111122223333:alarms", "Subject": " "}
    office.run(
        "alarm-to-chat", batch(*(topic | {"Message": it} for it in [json.dumps(message), "hi"]))
    )
    told, text = channel.texts()
    for part in [runbook, "4222222222222.0", "0.4111111111111111", "ReplicaLag", "shop_db"]:
        assert part in told
    assert re.search(r"replica\.\n+Then", told) and "?region=eu-west-1#alarmsV2" in told
    assert "hunter2" not in told and "Message on the alarm topic" in text
