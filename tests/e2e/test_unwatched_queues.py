"""Queues that someone asked to have watched, and that cannot be."""

import pytest

from events import sample


@pytest.mark.parametrize("event", ["everything", "schedule"])
@pytest.mark.parametrize("also_matched", [False, True])
def test_a_tagged_queue_with_a_redrive_policy_is_reported(office, event, also_matched):
    queues = f"{office.source_name}*" if also_matched else office.name
    function = office.function("archive-to-s3", DLO_QUEUES=queues, DLO_WATCH_TAGGED="true")

    def reasons():
        reports = function.invoke(sample(event))["queues"]
        return [it["reason"] for it in reports if it["queue"] == office.source_name]

    assert reasons() == []
    office.sqs.tag_queue(QueueUrl=office.source, Tags={"dlo:watch": "true"})
    office.cleanup.callback(office.sqs.delete_queue, QueueUrl=office.source)
    assert reasons() == ["looks_like_source"]


def test_the_second_of_two_queues_with_one_name_is_reported(office):
    namesake = f"arn:aws:sqs:ap-south-1:444455556666:{office.name}"
    office.send_orders(2)
    report = office.run("archive-to-s3", DLO_QUEUES=f"{office.arn},{office.dlq},{namesake}")
    (mistake,) = report["ignored_settings"]
    assert f"{office.arn} is watched and {namesake} is not" in mistake
    assert [it["new"] for it in report["queues"]] == [2]
