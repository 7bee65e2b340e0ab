"""A small shop for a deployed stack to watch: orders, and a consumer that fails on some."""

import json
import uuid
from collections.abc import Iterable
from typing import Any

from harness.local_aws import LocalAws
from harness.stack import Stack
from harness.stand_ins import GitHub, Slack


def integrations(aws: LocalAws, name: str, github: GitHub, slack: Slack) -> dict[str, str]:
    """The parameters that point a stack at the stand-ins."""
    return {
        "Tracker": "github",
        "TrackerUrl": github.url,
        "TrackerProject": github.project,
        "TrackerSecret": aws.secret(f"{name}-github", github.token),
        "Chat": "slack",
        "ChatSecret": aws.secret(f"{name}-slack", slack.secret()),
    }


def variables(bucket: str, github: GitHub, slack: Slack) -> dict[str, str]:
    """The same for a function that runs outside a stack, and watches `orders-dlq`."""
    return {
        "DLO_BUCKET": bucket,
        "DLO_QUEUES": "orders-dlq",
        **github.variables(),
        "DLO_TRACKER_TOKEN": github.token,
        **slack.variables(),
        "DLO_CHAT_WEBHOOK_URL": slack.secret(),
    }


def good(number: int) -> dict[str, Any]:
    return {
        "type": "OrderPlaced",
        "order_id": f"ord-{1000 + number}",
        "customer": {"email": f"customer{number}@example.org"},
        "total": 10 + number,
        "currency": "EUR",
    }


def charge(body: str) -> str:
    order = json.loads(body)
    return f"{order['total']:.2f} {order['currency']}"


def send(stack: Stack, bodies: Iterable[object]) -> None:
    queue = stack.outputs["SourceQueueUrl"]
    for body in bodies:
        fifo = {"MessageGroupId": "shop", "MessageDeduplicationId": uuid.uuid4().hex}
        stack.aws.client("sqs").send_message(
            QueueUrl=queue,
            MessageBody=body if isinstance(body, str) else json.dumps(body),
            **(fifo if queue.endswith(".fifo") else {}),
        )


def consume(stack: Stack) -> int:
    """Runs until every message is processed or dead-lettered. Returns how many were processed."""
    sqs, queue = stack.aws.client("sqs"), stack.outputs["SourceQueueUrl"]
    processed = 0
    while stack.aws.depth(queue) != (0, 0):
        received = sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10)
        for message in received.get("Messages", []):
            receipt = {"QueueUrl": queue, "ReceiptHandle": message["ReceiptHandle"]}
            try:
                charge(message["Body"])
            except (KeyError, TypeError, ValueError):
                sqs.change_message_visibility(**receipt, VisibilityTimeout=0)
            else:
                sqs.delete_message(**receipt)
                processed += 1
    return processed
