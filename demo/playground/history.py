"""The letters that are in the queues when the playground starts, from minutes to days old."""

import base64
import json
import random
import uuid
from datetime import UTC, datetime, timedelta
from typing import Any

from demo.playground import function
from harness.fake import Fake
from harness.lambda_consumer import order

OUTAGE = timedelta(minutes=42)
ATTEMPTS = 2
VISIBILITY = timedelta(seconds=3)


def arn_of(queue: str) -> str:
    return f"arn:aws:sqs:us-east-1:000000000000:{queue}"


def letter(source: str, body: str, sent: datetime, **attributes: str) -> dict[str, Any]:
    milliseconds = int(sent.timestamp() * 1000)
    return {
        "message_id": str(uuid.uuid4()),
        "body": body,
        "message_attributes": [
            {"name": name, "data_type": "String", "string_value": value}
            for name, value in attributes.items()
        ],
        "system_attributes": {
            "SentTimestamp": str(milliseconds),
            "ApproximateFirstReceiveTimestamp": str(milliseconds + 5),
            "ApproximateReceiveCount": str(ATTEMPTS),
            "DeadLetterQueueSourceArn": arn_of(source),
        },
    }


def fill(cloud: Fake) -> None:
    now, chance = datetime.now(UTC), random.Random(1)
    began = now - OUTAGE
    deployed_at = (began - timedelta(seconds=40)).isoformat()
    cloud.add_consumer(function.NAME, arn_of("orders"), deployed_at=deployed_at, batch_size=1)
    failed_orders(cloud, now, chance)
    cloud.restore("emails-dlq", failed_emails(now, chance))
    cloud.restore("exports-dlq", failed_exports(now, chance))


def failed_orders(cloud: Fake, now: datetime, chance: random.Random) -> None:
    def ago(span: timedelta, usually: float) -> datetime:
        return now - timedelta(minutes=1) - span * chance.triangular(0, 1, usually)

    outage = OUTAGE - timedelta(minutes=1)
    orders = [
        (now - OUTAGE, order(0, currency="CHF")),
        *((ago(outage, 0.3), order(n, currency="CHF")) for n in range(1, 240)),
        *((ago(timedelta(days=2), 0.5), order(n, card_expires="2019")) for n in range(240, 252)),
        *((ago(timedelta(hours=9), 0.9), order(n, quantity=0)) for n in range(252, 255)),
    ]
    letters, logged = [], []
    for sent, body in sorted(orders, key=lambda it: it[0]):
        letters.append(letter("orders", json.dumps(body), sent))
        for attempt in range(ATTEMPTS):
            at = sent + timedelta(milliseconds=20) + VISIBILITY * attempt
            logged.append(function.invoke(letters[-1]["message_id"], json.dumps(body), at).logged)
    cloud.log(logged)
    cloud.restore("orders-dlq", letters)


def failed_emails(now: datetime, chance: random.Random) -> list[dict[str, Any]]:
    """They came through SNS and carry their error. The queue keeps them for four days."""

    def email(number: int) -> dict[str, Any]:
        message = {"type": "WelcomeEmail", "to": f"reader{number}@example.org", "locale": "de-CH"}
        notice = {
            "Type": "Notification",
            "MessageId": str(uuid.uuid4()),
            "TopicArn": "arn:aws:sns:us-east-1:000000000000:signups",
            "Message": json.dumps(message),
        }
        sent = now - timedelta(hours=chance.triangular(50, 88, 84))
        error = "TemplateNotFound: welcome.de.html"
        return letter("emails", json.dumps(notice), sent, ErrorMessage=error)

    return [email(number) for number in range(37)]


def failed_exports(now: datetime, chance: random.Random) -> list[dict[str, Any]]:
    """Some are binary, and one is as large as SQS allows."""

    def binary(number: int) -> dict[str, Any]:
        data = b"\x08\x96\x01\x12\x0a" + f"export-{number:03}".encode() + chance.randbytes(200)
        sent = now - timedelta(hours=chance.uniform(3, 20))
        return letter("exports", base64.b64encode(data).decode(), sent)

    rows = [{"sku": f"sku-{number:06}", "stock": number % 97} for number in range(30_000)]
    large = json.dumps({"type": "StockExport", "rows": rows}, separators=(",", ":"))
    error = "MemoryError: the export does not fit in 128 MB"
    return [
        *map(binary, range(6)),
        letter("exports", large, now - timedelta(hours=5), ErrorMessage=error),
    ]
