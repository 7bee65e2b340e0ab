"""The playground's queues, its consumer and our three functions, all at work on the fake."""

import contextlib
import itertools
import json
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from demo.playground import function, history
from harness import fake, orders
from harness.function import Function
from harness.lambda_consumer import order
from harness.serving import wait_for
from harness.stand_ins import GitHub, Slack

BUCKET = "archive"
DAY = 86_400
# Each source queue, with its owner and the days for which its dead-letter queue keeps a letter.
QUEUES = {
    "orders": ("payments", 14),
    "emails": ("growth", 4),
    "exports": ("data", 14),
    "refunds": ("payments", 14),
}


@dataclass
class Shop:
    cloud: fake.Fake
    # For `dlo`.
    environment: dict[str, str]
    functions: list[Function]

    def __post_init__(self) -> None:
        self._sqs = self.cloud.client("sqs")
        self._orders = self._sqs.get_queue_url(QueueName="orders")["QueueUrl"]
        self._numbers = itertools.count(300)

    def run_functions(self) -> None:
        """A stack does this every five minutes, and on an alarm."""
        for each in self.functions:
            each.invoke()

    def place_order(self) -> None:
        number = next(self._numbers)
        body = order(number, currency="CHF" if number % 8 == 0 else "EUR")
        self._sqs.send_message(QueueUrl=self._orders, MessageBody=json.dumps(body))

    def consume(self) -> None:
        received = self._sqs.receive_message(
            QueueUrl=self._orders, MaxNumberOfMessages=10, WaitTimeSeconds=1
        )
        for message in received.get("Messages", []):
            invocation = function.invoke(message["MessageId"], message["Body"], datetime.now(UTC))
            self.cloud.log([invocation.logged])
            if not invocation.has_failed:
                handle = message["ReceiptHandle"]
                self._sqs.delete_message(QueueUrl=self._orders, ReceiptHandle=handle)


def create_queues(cloud: fake.Fake) -> None:
    sqs = cloud.client("sqs")
    for name, (owner, days) in QUEUES.items():
        retention = {"MessageRetentionPeriod": str(days * DAY)}
        sqs.create_queue(QueueName=f"{name}-dlq", Attributes=retention, tags={"dlo:owner": owner})
        target = history.arn_of(f"{name}-dlq")
        policy = json.dumps({"deadLetterTargetArn": target, "maxReceiveCount": history.ATTEMPTS})
        visibility = str(history.VISIBILITY.seconds)
        attributes = {"RedrivePolicy": policy, "VisibilityTimeout": visibility}
        sqs.create_queue(QueueName=name, Attributes=attributes)


def is_looking_up(report: Any) -> bool:
    return any(queue["awaiting_cause"] for queue in report["queues"])


@contextlib.contextmanager
def repeating(work: Callable[[], None], pause_seconds: float) -> Iterator[None]:
    is_over = threading.Event()

    def repeat() -> None:
        while not is_over.wait(pause_seconds):
            work()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


@contextlib.contextmanager
def start() -> Iterator[Shop]:
    """Its queues have been swept, and nothing moves until it is made `busy`."""
    with contextlib.ExitStack() as cleanup:
        home = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="dlo-playground-")))
        cloud = cleanup.enter_context(fake.start(home))
        github, slack = cleanup.enter_context(GitHub()), cleanup.enter_context(Slack())
        cloud.client("s3").create_bucket(Bucket=BUCKET)
        create_queues(cloud)
        function.set_knows_francs(False)
        history.fill(cloud)

        environment = cloud.environment | orders.variables(BUCKET, github, slack)
        environment |= {
            "DLO_QUEUES": "*-dlq",
            "DLO_LOG_GROUPS": function.LOG_GROUP,
            "USER": "oncall",
        }
        names = ("archive-to-s3", "open-ticket", "alarm-to-chat")
        functions = [cleanup.enter_context(Function(name, environment)) for name in names]
        shop = Shop(cloud, environment, functions)
        archiver, *tellers = functions
        wait_for("every cause to be found", lambda: not is_looking_up(archiver.invoke()))
        for teller in tellers:
            teller.invoke()
        yield shop


@contextlib.contextmanager
def busy(shop: Shop) -> Iterator[None]:
    """Orders keep coming, the consumer works on them, and the functions run every few seconds."""
    with (
        repeating(shop.place_order, 1),
        repeating(shop.consume, 0),
        repeating(shop.run_functions, 10),
    ):
        yield
