"""demo/consumer.py as a function that reads a stack's source queue, and orders for it."""

import io
import json
import zipfile
from typing import Any

from harness import orders
from harness.local_aws import REGION
from harness.paths import ROOT
from harness.serving import wait_for
from harness.stack import Stack

LOG_GROUPS = f"arn:aws:logs:{REGION}:000000000000:log-group:/aws/lambda/charge-*"
CUSTOMERS = ("Marisol Quintero", "Tobias Lindqvist", "Amara Okafor", "Kenji Watanabe")


def order(number: int, **changes: object) -> dict[str, Any]:
    customer = {"name": CUSTOMERS[number % len(CUSTOMERS)]}
    usual = {"customer": customer, "quantity": 1 + number % 3, "card_expires": f"{2040 + number}"}
    return orders.good(number) | usual | changes


def bad_orders() -> list[dict[str, Any]]:
    """They have the fields and types of good ones, and fail for three reasons."""
    return [
        *(order(n, currency="CHF") for n in range(20, 28)),
        *(order(n, card_expires=f"{1990 + n}") for n in range(28, 32)),
        *(order(n, quantity=0) for n in range(32, 35)),
    ]


def deploy(shop: Stack) -> None:
    aws, source = shop.aws, shop.outputs["SourceQueueUrl"]
    code = io.BytesIO()
    with zipfile.ZipFile(code, "w") as archive:
        archive.write(ROOT / "demo" / "consumer.py", "consumer.py")
    aws.client("lambda").create_function(
        FunctionName=_name(shop),
        Runtime="python3.12",
        Handler="consumer.handler",
        Role=_create_role(shop),
        Code={"ZipFile": code.getvalue()},
        Environment=_environment({"EUR": 1}),
    )
    # Nobody wants to watch three minutes pass between attempts.
    aws.client("sqs").set_queue_attributes(QueueUrl=source, Attributes={"VisibilityTimeout": "3"})
    aws.client("lambda").create_event_source_mapping(
        FunctionName=_name(shop), EventSourceArn=aws.attributes(source)["QueueArn"], BatchSize=1
    )


def set_rates(shop: Stack, **rates: float) -> None:
    shop.aws.client("lambda").update_function_configuration(
        FunctionName=_name(shop), Environment=_environment(rates)
    )


def wait_until_idle(shop: Stack) -> int:
    """Returns how many letters the dead-letter queue then has."""
    source = shop.outputs["SourceQueueUrl"]
    wait_for("an empty source queue", lambda: shop.aws.depth(source) == (0, 0), seconds=120)
    return sum(shop.aws.depth(shop.outputs["DeadLetterQueueUrl"]))


def _name(shop: Stack) -> str:
    return f"charge-{shop.name}"


def _environment(rates: dict[str, float]) -> dict[str, Any]:
    return {"Variables": {"RATES": json.dumps(rates)}}


def _create_role(shop: Stack) -> str:
    service = {"Service": "lambda.amazonaws.com"}
    trust = {"Effect": "Allow", "Principal": service, "Action": "sts:AssumeRole"}
    created = shop.aws.client("iam").create_role(
        RoleName=_name(shop),
        AssumeRolePolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [trust]}),
    )
    return str(created["Role"]["Arn"])
