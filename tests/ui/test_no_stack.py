"""With nothing deployed, on MiniStack."""

import json

import pytest


@pytest.fixture
def dlq(own_aws):
    _, url = own_aws.queue_pair("orders")
    error = {"error": {"DataType": "String", "StringValue": "TimeoutError: the bank is slow"}}
    for number in range(12):
        body = json.dumps({"type": "OrderPlaced", "order": f"ord-{number}"})
        own_aws.client("sqs").send_message(QueueUrl=url, MessageBody=body, MessageAttributes=error)
    return url


def test_it_opens_on_a_queue_as_peek_does_or_offers_to(own_aws, dlq, visit):
    visitor = visit(own_aws.environment, "orders-dlq")
    visitor.sees("Saw 12 letters, and deleted none")
    visitor.check("peeked")
    visitor.follow("TimeoutError")
    visitor.sees("Acting on letters needs an archive")
    visitor.check("peeked-incident")
    visitor.page.locator("#letters tbody a").first.click()
    visitor.sees('"type": "OrderPlaced"', "#payload")
    assert own_aws.depth(dlq) == (12, 0)

    visitor = visit(own_aws.environment)
    visitor.sees("no Dead Letter Office stack")
    visitor.check("no-stack")
    visitor.page.get_by_label("A queue's name").fill("orders")
    visitor.press("Read the queue")
    visitor.sees("has a redrive policy", "#problem")
    visitor.check("peek-refused")
    visitor.follow("Overview")
    visitor.press("Read orders-dlq")
    visitor.sees("Saw 12 letters")
