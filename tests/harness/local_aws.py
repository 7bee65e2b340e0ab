"""MiniStack on loopback, with credentials that can reach nothing else."""

import contextlib
import functools
import gzip
import json
import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import boto3

from harness.paths import tool
from harness.serving import free_port, is_listening, wait_for

REGION = "us-east-1"


def sealed_environment(endpoint: str, home: Path) -> dict[str, str]:
    """Nothing is inherited, so no profile, proxy or real credential can leak in."""
    return {
        "PATH": "/usr/bin:/bin",
        "HOME": str(home),
        "TMPDIR": str(home),
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "SAM_CLI_TELEMETRY": "0",
    }


class LocalAws:
    def __init__(self, url: str, home: Path) -> None:
        self.url = url
        self.home = home
        self.environment = sealed_environment(url, home)
        session = boto3.Session("test", "test", region_name=REGION)
        self.client: Any = functools.cache(functools.partial(session.client, endpoint_url=url))

    def client_in(self, region: str, service: str, key: str = "test") -> Any:
        """MiniStack takes a key of twelve digits for an account."""
        session: Any = boto3.Session(key, "test", region_name=region)
        return session.client(service, endpoint_url=self.url)

    def keys(self, bucket: str, prefix: str) -> list[str]:
        pages = self.client("s3").get_paginator("list_objects_v2")
        listed = pages.paginate(Bucket=bucket, Prefix=prefix)
        return [item["Key"] for page in listed for item in page.get("Contents", [])]

    def read(self, bucket: str, key: str) -> bytes:
        return bytes(self.client("s3").get_object(Bucket=bucket, Key=key)["Body"].read())

    def archived(self, bucket: str) -> list[dict[str, Any]]:
        """Every line of every segment, repeats included."""
        segments = (
            gzip.decompress(self.read(bucket, key)) for key in self.keys(bucket, "letters/")
        )
        return [json.loads(line) for segment in segments for line in segment.splitlines()]

    def attributes(self, queue_url: str) -> dict[str, str]:
        reply = self.client("sqs").get_queue_attributes(QueueUrl=queue_url, AttributeNames=["All"])
        return dict(reply["Attributes"])

    def depth(self, queue_url: str) -> tuple[int, int]:
        """Visible and in flight."""
        found = self.attributes(queue_url)
        name = "ApproximateNumberOfMessages"
        return int(found[name]), int(found[f"{name}NotVisible"])

    def queue_pair(self, name: str, **attributes: str) -> tuple[str, str]:
        """The URLs of a new source queue and of its DLQ, as a team would have them already."""
        sqs = self.client("sqs")
        dlq = sqs.create_queue(QueueName=f"{name}-dlq", Attributes=attributes)["QueueUrl"]
        policy = {"deadLetterTargetArn": self.attributes(dlq)["QueueArn"], "maxReceiveCount": 1}
        redrive = {"RedrivePolicy": json.dumps(policy)}
        return sqs.create_queue(QueueName=name, Attributes=redrive)["QueueUrl"], dlq

    def secret(self, name: str, value: str) -> str:
        return str(
            self.client("secretsmanager").create_secret(Name=name, SecretString=value)["ARN"]
        )


@contextlib.contextmanager
def start(home: Path, enforce_roles: bool = False) -> Iterator[LocalAws]:
    port = free_port()
    aws = LocalAws(f"http://127.0.0.1:{port}", home)
    settings = {
        "BIND_HOST": "127.0.0.1",
        "MINISTACK_HOST": "127.0.0.1",
        "GATEWAY_PORT": str(port),
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
        "AUTH": str(enforce_roles).lower(),
    }
    log_path = home / "ministack.log"
    with log_path.open("wb") as log:
        # In a process group of its own, so that the functions it starts are stopped with it.
        process = subprocess.Popen(
            [tool("ministack", "ministack")],
            env=aws.environment | settings,
            cwd=home,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )

    def has_started() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"MiniStack stopped:\n{log_path.read_text()}")
        return is_listening(port)

    try:
        wait_for("MiniStack to start", has_started)
        yield aws
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
