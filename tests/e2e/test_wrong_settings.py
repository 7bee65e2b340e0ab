"""Mistakes in settings that archiving does not need."""

import json

import pytest

from events import sample


@pytest.mark.parametrize(
    ("variable", "value", "named"),
    [
        ("DLO_SETTINGS", "TRACKER_LABLES=bug", "DLO_TRACKER_LABLES"),
        ("DLO_SETTINGS", "just words", "DLO_SETTINGS"),
        ("DLO_SETTINGS", "KIND_PATHS=$.a[", "DLO_KIND_PATHS"),
        ("DLO_ERROR_PATHS", "attr:", "DLO_ERROR_PATHS"),
        ("DLO_LOG_GROUPS", "two words", "DLO_LOG_GROUPS"),
        ("DLO_CHAT_ROUTES", "payments", "DLO_CHAT_ROUTES"),
        ("DLO_TICKET_QUEUE_URL", "no queue", "DLO_TICKET_QUEUE_URL"),
        ("DLO_WATCH_TAGGED", "maybe", "DLO_WATCH_TAGGED"),
    ],
)
def test_letters_are_archived_and_the_mistake_is_told(office, variable, value, named):
    ids = office.send_orders(2)
    function = office.function("archive-to-s3", DLO_STACK="s", **{variable: value})
    (mistake,) = function.invoke()["ignored_settings"]
    assert office.archived_ids() == sorted(ids)
    assert named in mistake and named in function.log()

    # The alarm needs several periods in a row, so a sweep with nothing to do must count too.
    function.invoke(sample("schedule"))
    lines = map(json.loads, function.log().splitlines())
    assert [line["FailedSweeps"] for line in lines if "FailedSweeps" in line] == [1, 1]


def test_a_wildcard_among_the_log_groups_stops_no_function(office, github, slack):
    groups = "arn:aws:logs:us-east-1:111122223333:log-group:/aws/lambda/*:*"
    office.environment["DLO_LOG_GROUPS"] = groups
    office.send_orders(1)
    assert office.run("archive-to-s3")["ignored_settings"] == []
    office.run("open-ticket")
    office.run("alarm-to-chat")
    assert (len(github.issues), len(slack.messages)) == (1, 1)
