"""Where `dlo redrive` sends each kind of letter, in what form, and what it refuses."""

import json
import time
from collections import defaultdict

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


@pytest.fixture
def account(office):
    return Account(office)


def refusal(account, *options):
    office = account.office
    before = office.depth()
    error = office.dlo("redrive", office.name, "--yes", *options, status=1).stderr
    assert (office.depth(), account.invocations) == (before, [])
    return error


def test_a_function_gets_its_event_whichever_way_its_failure_came(office, account):
    topic = account.topic()
    account.subscribe(topic, office.arn, dead_letters=False)
    direct, relayed = account.function(on_failure=office.arn), account.function(on_failure=topic)
    with_attributes = account.function(dead_letters=topic)
    account.drop(invocation_record(f"{direct}:$LATEST"))
    account.drop(notification(f"{topic}:s", invocation_record(relayed)))
    account.drop(notification(f"{topic}:s", **lambda_failure()))
    assert office.redrive()["sent"] == 3
    expected = [(function, EVENT) for function in [direct, relayed, with_attributes]]
    assert sorted(account.invocations) == sorted(expected)


def test_an_event_that_is_itself_an_envelope_is_not_opened(office, account):
    function = account.function(dead_letters=office.arn)
    event = invocation_record(account.function(on_failure=office.arn))
    account.drop(event, lambda_failure())
    office.redrive()
    assert account.invocations == [(function, event)]


def test_an_invocation_that_fails_again_is_a_return_and_stops_the_waves(office, account):
    function = account.function(on_failure=office.arn)
    for number in range(3):
        account.drop(invocation_record(function, f"r-{number}"))
    account.on_invoke = lambda request_id: account.drop(invocation_record(function, request_id))
    office.dlo("redrive", office.name, "--yes", status=5)
    assert len(account.invocations) == 1
    assert office.statuses() == {"open": 3, "returned": 1}


def test_a_letter_that_names_an_unrelated_function_is_not_trusted(office, account):
    account.function(on_failure=office.arn)
    victim = account.function()
    account.drop(invocation_record(victim))
    assert f"it names {victim}, which is not set to send failures" in refusal(account)


def test_nothing_is_asked_about_a_function_of_another_account(office, account):
    function = account.function(on_failure=office.arn)
    account.drop(invocation_record(function.replace("000000000000", "111111111111")))
    assert "not trusted" in refusal(account)


def test_the_record_of_a_success_is_not_processed_again(office, account):
    account.drop(invocation_record(account.function(on_failure=office.arn), condition="Success"))
    assert "--to" in refusal(account)


def test_functions_that_share_a_queue_are_listed_and_one_can_be_named(office, account):
    first, second = (account.function(dead_letters=office.arn) for _ in range(2))
    account.drop(EVENT, lambda_failure())
    error = refusal(account)
    assert first in error and second in error and "--to" in error
    office.redrive("--to", second)
    assert account.invocations == [(second, EVENT)]


def test_subscribers_that_share_a_queue_each_get_their_own_in_their_own_form(office, account):
    topic, function = account.topic(), account.function()
    wrapped, raw, bystander = account.queue(), account.queue(), account.queue()
    account.subscribe(topic, bystander)
    envelope = notification(account.subscribe(topic, wrapped))
    account.drop(envelope, SNS_FAILURE)
    account.drop(notification(account.subscribe(topic, raw, raw=True), tenant="acme"))
    subscription = account.subscribe(topic, function)
    account.drop(notification(subscription))
    office.redrive()

    assert account.received(wrapped) == [(envelope, {})]
    assert account.received(raw) == [(EVENT, {"tenant": "acme"})]
    assert account.received(bystander) == []
    ((invoked, event),) = account.invocations
    (record,) = json.loads(event)["Records"]
    assert (invoked, record["EventSubscriptionArn"]) == (function, subscription)
    assert record["EventSource"] == "aws:sns"
    expected = {"Message": EVENT, "TopicArn": topic, "Subject": None, "MessageAttributes": {}}
    assert record["Sns"].items() >= expected.items()
    assert {"SigningCertUrl", "UnsubscribeUrl"} <= set(record["Sns"])


def test_a_raw_letter_with_no_mark_of_sns_goes_to_the_only_raw_subscriber(office, account):
    topic, raw = account.topic(), account.queue()
    account.subscribe(topic, account.queue())
    account.subscribe(topic, raw, raw=True)
    account.drop(EVENT, {"ErrorCode": "the publisher's"})
    office.redrive()
    assert account.received(raw) == [(EVENT, {"ErrorCode": "the publisher's"})]


def test_a_letter_for_one_subscriber_never_goes_to_another(account):
    topic = account.topic()
    account.subscribe(topic, account.queue())
    account.drop(notification(account.subscribe(topic, account.queue(), dead_letters=False)))
    assert "not trusted" in refusal(account)


def test_an_http_subscriber_is_refused_and_its_topic_can_be_named(office, account):
    topic, other = account.topic(), account.queue()
    subscription = account.subscribe(topic, account.queue())
    account.subscribe(topic, other, raw=True, dead_letters=False)
    account.drop(notification(subscription, tenant="acme"), SNS_FAILURE)

    # A real HTTP subscription would have MiniStack call its address.
    def as_https(step, request, forward):
        response = account.intercept(step, request, forward)
        response.body = response.body.replace(b"<Protocol>sqs<", b"<Protocol>https<")
        return response

    office.proxy.intercept = as_https
    error = refusal(account)
    assert "reached by https" in error and f"--to {topic}" in error
    office.redrive("--to", topic)
    assert account.received(other) == [(EVENT, {"tenant": "acme"})]


def test_a_fifo_target_gets_the_group_that_its_rule_gives(office, account):
    target = account.queue(".fifo")
    account.drop(BUS_EVENT, account.rule(target, SqsParameters={"MessageGroupId": "shop"}))
    office.redrive()
    url = office.sqs.get_queue_url(QueueName=target.split(":")[-1])["QueueUrl"]
    (message,) = office.consume(url)
    assert (message["Body"], message["Attributes"]["MessageGroupId"]) == (BUS_EVENT, "shop")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"Input": "{}"}, "transforms the input"),
        ({"InputPath": "$.detail"}, "transforms the input"),
        ({"InputTransformer": {"InputTemplate": "{}"}}, "transforms the input"),
        ({"dead_letters": False}, "not trusted"),
    ],
)
def test_a_target_that_cannot_be_served_is_refused(account, settings, cause):
    account.drop(BUS_EVENT, account.rule(account.queue(), **settings))
    error = refusal(account)
    assert cause in error and "--to" in error


def test_a_bus_that_is_named_matches_the_event_again(office, account):
    target = account.queue()
    account.drop(BUS_EVENT, account.rule(target, InputPath="$.detail.type"))
    office.redrive("--to", account.bus)
    assert account.received(target) == [('"OrderPlaced"', {})]


def test_a_queue_that_is_named_gets_the_letter_as_it_is(office, account):
    scratch, record = account.queue(), invocation_record(account.function())
    account.drop(record, {"note": "kept"})
    office.redrive("--to", scratch)
    assert account.received(scratch) == [(record, {"note": "kept"})]


def test_what_a_function_would_refuse_is_found_before_anything_is_sent(account):
    account.drop(EVENT)
    account.drop("not JSON")
    assert "only JSON" in refusal(account, "--to", account.function())


def test_a_position_in_a_stream_is_sent_nowhere(account):
    account.drop(stream_failure("shardId-000000000001", "1", "2", "2026-03-01T00:00:00Z"))
    for options in [(), ("--to", account.queue())]:
        assert "only a position in a stream" in refusal(account, *options)


def test_a_missing_permission_names_the_parameter_that_grants_it(office, account):
    account.drop(BUS_EVENT, account.rule(account.queue()))
    office.proxy.deny(lambda step: step == "ListTargetsByRule")
    error = refusal(account)
    assert "events:ListTargetsByRule" in error and "RedriveTargets" in error


def consume_in_batches(office):
    source = {"QueueUrl": office.source}
    options = {"MaxNumberOfMessages": 10, "MessageSystemAttributeNames": ["MessageGroupId"]}
    while messages := office.sqs.receive_message(**source, **options).get("Messages"):
        entries = [
            {"Id": str(at), "ReceiptHandle": it["ReceiptHandle"]} for at, it in enumerate(messages)
        ]
        office.sqs.delete_message_batch(**source, Entries=entries)
        yield from messages


@pytest.mark.parametrize(
    ("mode", "groups", "rate"), [("drain", 1_000, 2_000), ("keep", 200, 2_000), ("drain", 50, 50)]
)
def test_fifo_letters_go_in_full_batches_and_in_order(make_fast_office, mode, groups, rate):
    office = make_fast_office(fifo=True, mode=mode)
    office.environment["AWS_ENDPOINT_URL"] = office.aws.url
    source = office.arn.replace(office.name, office.source_name)
    system = {"DeadLetterQueueSourceArn": source, "SentTimestamp": str(int(time.time()) * 1_000)}
    letters = [
        {
            "message_id": f"{group}-{number}",
            "body": json.dumps({"n": number}),
            "message_attributes": [],
            "system_attributes": system | {"MessageGroupId": str(group)},
        }
        for group in range(groups)
        for number in range(12)
    ]
    office.aws.restore(office.name, letters)
    office.sweep(seconds=300)
    office.aws.take_requests()
    office.dlo("redrive", office.name, "--yes", "--no-canary", "--rate", str(rate))

    sends = office.aws.take_requests()["SendMessageBatch"]
    assert sends <= len(letters) / 10 * 1.1
    arrived = defaultdict(list)
    for message in consume_in_batches(office):
        arrived[message["Attributes"]["MessageGroupId"]].append(json.loads(message["Body"])["n"])
    assert arrived == {str(group): list(range(12)) for group in range(groups)}
