"""Every command that a ticket prints, for every kind of letter, is run as it is printed."""

import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from account import (
    BUS_EVENT,
    EVENT,
    SNS_FAILURE,
    Account,
    invocation_record,
    lambda_failure,
    notification,
    stream_failure,
)
from markdown_it import MarkdownIt

from harness.serving import wait_for

SHARD = "shardId-000000000001"


@pytest.fixture
def account(make_office):
    return Account(make_office(mode="drain", retries=(1, 5)))


def open_ticket(office, github, **variables):
    office.sweep()
    office.run("open-ticket", **variables)
    (issue,) = github.issues
    return issue


def commands_in(markdown):
    """In blocks and in sentences alike."""
    tokens = MarkdownIt().parse(markdown)
    tokens += [child for token in tokens for child in token.children or []]
    code = "\n".join(it.content for it in tokens if it.type in ("fence", "code_inline"))
    return re.findall(r"^dlo .*", code, re.M)


def paste(office, markdown):
    """Returns the subcommands that it ran. `--yes` stands for the answer at the prompt."""
    ran = []
    for command in commands_in(markdown):
        _, *words = shlex.split(command)
        assert set(re.findall(r"arn:\S+", command)) == {office.arn}
        consent = ["--yes"] if words[0] == "redrive" else []
        office.dlo(*words, *consent, env={"DLO_BUCKET": "", "DLO_QUEUES": ""})
        ran.append(words[0])
    return ran


def function_dead_letter(account):
    function = account.function(dead_letters=account.office.arn)
    account.drop(EVENT, lambda_failure())
    return lambda: account.invocations, [(function, EVENT)]


def on_failure_destination(account):
    function = account.function(on_failure=account.office.arn)
    account.drop(invocation_record(f"{function}:$LATEST"))
    return lambda: account.invocations, [(function, EVENT)]


def subscribed_queue(account):
    queue = account.queue()
    envelope = notification(account.subscribe(account.topic(), queue))
    for _ in range(3):
        account.drop(envelope)
    return lambda: account.received(queue), [(envelope, {})] * 3


def raw_subscribed_queue(account):
    queue = account.queue()
    account.subscribe(account.topic(), queue, raw=True)
    account.drop(EVENT, SNS_FAILURE | {"tenant": "acme"})
    return lambda: account.received(queue), [(EVENT, {"tenant": "acme"})]


def subscribed_function(account):
    function = account.function()
    account.drop(notification(account.subscribe(account.topic(), function)), SNS_FAILURE)

    def messages():
        events = [(to, json.loads(event)) for to, event in account.invocations]
        return [(to, event["Records"][0]["Sns"]["Message"]) for to, event in events]

    return messages, [(function, EVENT)]


def target_queue(account):
    queue, bystander = account.queue(), account.queue()
    account.drop(BUS_EVENT, account.rule(queue, bystander))
    return lambda: (account.received(queue), account.received(bystander)), ([(BUS_EVENT, {})], [])


def target_function(account):
    function = account.function()
    account.drop(BUS_EVENT, account.rule(function))
    return lambda: account.invocations, [(function, BUS_EVENT)]


@pytest.mark.parametrize(
    "fail",
    [
        function_dead_letter,
        on_failure_destination,
        subscribed_queue,
        raw_subscribed_queue,
        subscribed_function,
        target_queue,
        target_function,
    ],
)
def test_the_commands_send_a_letter_where_it_was_going(account, github, fail):
    delivered, expected = fail(account)
    ticket = open_ticket(account.office, github)
    assert paste(account.office, ticket.body) == ["letters", "redrive", "mute"]
    assert delivered() == expected
    assert set(account.office.statuses()) == {"redriven"}


def test_the_commands_send_a_letter_back_to_its_source_queue(account, github):
    office = account.office
    office.dead_letter(1)
    ticket = open_ticket(office, github)
    with ThreadPoolExecutor() as pool:
        consumed = pool.submit(wait_for, "the letter", office.consumed_numbers)
        assert paste(office, ticket.body) == ["letters", "redrive", "mute"]
        assert consumed.result() == [0]


def rule_failure(service):
    account = "us-east-1:000000000000"
    return {
        "RULE_ARN": f"arn:aws:events:{account}:rule/orders",
        "TARGET_ARN": f"arn:aws:{service}:{account}:orders",
        "ERROR_CODE": "NO_PERMISSIONS",
    }


@pytest.mark.parametrize(
    ("body", "attributes", "reason"),
    [
        (EVENT, {}, "Where these were going is not known"),
        (EVENT, {"NServiceBus.FailedQ": "orders"}, "Where these were going is not known"),
        (EVENT, {"SCHEDULE_ARN": "arn:aws:scheduler:::schedule/a"}, "EventBridge Scheduler keeps"),
        (EVENT, rule_failure("sqs"), "seems to transform its input"),
        (BUS_EVENT, rule_failure("states"), "other than a queue or a function"),
        (stream_failure(SHARD, "1", "2", "2026-03-01T00:00:00Z"), {}, "They hold no payload"),
    ],
    ids=["unknown", "framework", "schedule", "transformed", "other target", "stream"],
)
def test_a_ticket_says_why_it_has_no_command_to_send(account, github, body, attributes, reason):
    account.drop(body, attributes)
    ticket = open_ticket(account.office, github)
    assert reason in ticket.text
    assert paste(account.office, ticket.body) == ["letters", "mute"]


@pytest.mark.parametrize(("has_subscriber", "commands"), [(True, ["redrive"]), (False, [])])
def test_the_command_for_letters_that_have_aged_works_too(
    account, github, has_subscriber, commands
):
    office = account.office
    if has_subscriber:
        raw_subscribed_queue(account)
    else:
        account.drop(EVENT)
    ticket = open_ticket(office, github)
    office.pass_days(15)
    open_ticket(office, github)
    (comment,) = (it for it in ticket.comments if "closed with age" in it)
    assert paste(office, comment) == commands
    assert office.statuses() == {"redriven" if has_subscriber else "aged": 1}


def test_a_stream_ticket_says_what_to_read_again_and_until_when(account, github):
    arrived = datetime.now(UTC) - timedelta(hours=2)
    low, high = "9" * 55, "1" + "0" * 55
    account.drop(stream_failure(SHARD, high, high, (arrived + timedelta(hours=1)).isoformat()))
    account.drop(stream_failure(SHARD, low, low, arrived.isoformat()))
    account.drop(stream_failure("shardId-sesame", "1", "2", arrived.isoformat()))
    text = open_ticket(account.office, github).text.replace("\\", "")
    until = f"{arrived + timedelta(days=1):%Y-%m-%d %H:%M}"
    assert f"`{SHARD}`, from `{low}` to `{high}`, before {until}" in text
    assert "Not every shard is listed" in text and "sesame" not in text


def test_a_stream_ticket_quotes_no_position_when_payloads_are_off(account, github):
    account.drop(stream_failure(SHARD, "1", "2", "2026-03-01T00:00:00Z"))
    assert SHARD not in open_ticket(account.office, github, DLO_PAYLOAD="none").text
