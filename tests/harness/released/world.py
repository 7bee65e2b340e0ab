"""One account on the fake, with a tracker and a chat, and a build of our programs to run in it."""

import base64
import contextlib
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import fake
from harness.function import Function
from harness.paths import binary
from harness.proxy import Proxy
from harness.stand_ins import GitHub, SlackBot

# Finds a program by its name: `paths.binary` or `paths.released`.
Build = Callable[[str], Path]

BUCKET = "shop-archive"
ORDERS, PAYMENTS, EMAILS, STOCK = "orders-dlq", "payments-dlq", "emails-dlq", "stock-dlq.fifo"
DLQS = (ORDERS, PAYMENTS, EMAILS, STOCK)
TICKET_NUDGES, CHAT_NUDGES = "office-tickets", "office-chat"
AT_ONCE = ("--yes", "--no-canary", "--rate", "1000")


def source_of(dlq: str) -> str:
    return dlq.replace("-dlq", "")


def url_of(queue: str) -> str:
    """Ledgers store these, so they have no port. The fake reads only the name."""
    return f"http://127.0.0.1/000000000000/{queue}"


@dataclass
class World:
    aws: fake.Fake
    proxy: Proxy
    github: GitHub
    slack: SlackBot
    build: Build

    @property
    def environment(self) -> dict[str, str]:
        own = {
            "AWS_ENDPOINT_URL": self.proxy.url,
            "USER": "ana",
            "DLO_BUCKET": BUCKET,
            "DLO_QUEUES": ",".join(DLQS),
            "DLO_ALLOW_DRAIN": "true",
            "DLO_TICKET_QUEUE_URL": url_of(TICKET_NUDGES),
            "DLO_CHAT_QUEUE_URL": url_of(CHAT_NUDGES),
            "DLO_TRACKER_TOKEN": self.github.secret(),
            "DLO_CHAT_TOKEN": self.slack.secret(),
        }
        return self.aws.environment | self.github.variables() | self.slack.variables() | own

    def create_queue(self, name: str, attributes: dict[str, str], tags: dict[str, str]) -> None:
        self.aws.client("sqs").create_queue(QueueName=name, Attributes=attributes, tags=tags)

    def function(self, name: str, **variables: str) -> Function:
        return Function(self.build(name), self.environment | variables)

    def invoke(self, name: str, event: object = None, **variables: str) -> Any:
        with self.function(name, **variables) as function:
            return function.invoke(event)

    def tell(self) -> None:
        """Runs the two functions that follow a sweep, and fails if either could not deliver."""
        tickets, chat = self.invoke("open-ticket"), self.invoke("alarm-to-chat")
        errors = [queue["error"] for queue in tickets["queues"] if queue["error"]] + chat["errors"]
        assert not errors, errors

    def start_dlo(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [self.build("dlo"), *arguments],
            env=self.environment,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def dlo(self, *arguments: str, status: int | None = 0) -> subprocess.CompletedProcess[str]:
        """With a `status` of None, any exit code will do."""
        with self.start_dlo(*arguments) as process:
            try:
                stdout, stderr = process.communicate(timeout=150)
            finally:
                process.kill()
        assert status in (None, process.returncode), f"dlo {arguments}: {stdout}{stderr}"
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def dlo_json(self, *arguments: str, status: int | None = 0) -> Any:
        return json.loads(self.dlo(*arguments, "--json", status=status).stdout)

    def letters(self, *filters: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.dlo("letters", *filters).stdout.splitlines()]

    def incidents(self) -> list[dict[str, Any]]:
        return list(self.dlo_json("incidents", "--all"))

    def objects(self) -> dict[str, bytes]:
        return {key: self.aws.read(BUCKET, key) for key in self.aws.keys(BUCKET, "")}

    def depth(self, queue: str) -> tuple[int, int]:
        return self.aws.depth(url_of(queue))

    def consume(self, queue: str, only: str | None = None) -> list[dict[str, Any]]:
        """Deletes every message, or `only` the one with that id, and returns those as letters."""
        sqs, url, taken, passed_over = self.aws.client("sqs"), url_of(queue), [], []
        every = {"MessageSystemAttributeNames": ["All"], "MessageAttributeNames": ["All"]}
        while got := sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, **every)["Messages"]:
            for message in got:
                if only in (None, message["MessageId"]):
                    sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
                    taken.append(_as_letter(message))
                else:
                    passed_over.append(message["ReceiptHandle"])
        for receipt in passed_over:
            sqs.change_message_visibility(QueueUrl=url, ReceiptHandle=receipt, VisibilityTimeout=0)
        return taken

    def fail_everything(self, source: str) -> None:
        """Receives without deleting, until SQS has dead-lettered all of it."""
        while self.depth(source) != (0, 0):
            self.aws.client("sqs").receive_message(
                QueueUrl=url_of(source), MaxNumberOfMessages=10, VisibilityTimeout=0
            )


def _as_letter(message: dict[str, Any]) -> dict[str, Any]:
    attributes = []
    for name, value in message.get("MessageAttributes", {}).items():
        attribute = {"name": name, "data_type": value["DataType"]}
        if "BinaryValue" in value:
            attribute["binary_value"] = base64.b64encode(value["BinaryValue"]).decode()
        else:
            attribute["string_value"] = value["StringValue"]
        attributes.append(attribute)
    return {
        "message_id": message["MessageId"],
        "body": message["Body"],
        "message_attributes": attributes,
        "system_attributes": message["Attributes"],
    }


@contextlib.contextmanager
def empty_world(build: Build = binary, seed: int = 0) -> Iterator[World]:
    with (
        tempfile.TemporaryDirectory() as home,
        fake.start(Path(home), seed) as aws,
        Proxy(aws.url) as proxy,
        GitHub() as github,
        SlackBot() as slack,
    ):
        aws.client("s3").create_bucket(Bucket=BUCKET)
        yield World(aws, proxy, github, slack, build)
