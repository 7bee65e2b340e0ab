"""The released template, updated to today's."""

import pytest
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from harness import orders, stack
from harness.paths import released

KEPT = ["SourceQueue", "DeadLetterQueue", "FailureQueue", "TicketQueue", "ChatQueue", "Archive"]


@pytest.fixture
def old():
    return stack.template(released("template.yaml"))


def test_an_update_keeps_every_queue_the_bucket_and_their_letters(own_aws, old, github, slack):
    parameters = orders.integrations(own_aws, "shop", github, slack) | {"MaxReceiveCount": "1"}
    shop = stack.deploy(own_aws, "shop", parameters, old)
    orders.send(shop, ["not JSON"] * 2)
    orders.consume(shop)
    shop.sweep()
    before = [shop.physical_id(name) for name in KEPT]

    updated = stack.deploy(own_aws, "shop", parameters)
    assert "FailureQueueUrl" in updated.outputs.keys() - shop.outputs.keys()
    assert [updated.physical_id(name) for name in KEPT] == before
    assert [(it["seen"], it["new"]) for it in updated.sweep()["queues"]] == [(2, 0)]


def replaced(old, new):
    """What CloudFormation's own schemas say would be replaced, which MiniStack does not know."""
    changes = []
    for name, resource in old["Resources"].items():
        kind = resource["Type"].replace("Serverless", "Lambda")
        schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", kind).schema
        paths = schema.get("createOnlyProperties", []) + schema.get(
            "conditionalCreateOnlyProperties", []
        )
        was, now = resource["Properties"], new["Resources"][name]["Properties"]
        properties = {path.split("/")[2] for path in paths}
        # A saved query holds nothing, and is replaced whenever its text changes.
        if kind != "AWS::Athena::NamedQuery":
            changes += [f"{name}.{it}" for it in properties if was.get(it) != now.get(it)]
    return changes


def test_no_property_that_forces_a_replacement_has_changed(old):
    new = stack.template()
    assert replaced(old, new) == []
    new["Resources"]["ReadPolicy"]["Properties"]["Description"] = "Other words."
    new["Resources"]["SourceQueue"]["Properties"]["QueueName"] = "other"
    assert replaced(old, new) == ["SourceQueue.QueueName", "ReadPolicy.Description"]
