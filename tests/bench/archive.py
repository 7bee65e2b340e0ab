"""A drained archive of many letters, ten of which are one customer's."""

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Result, Stage, stage
from harness.fake import Fake
from harness.paths import binary
from harness.proxy import Proxy

BUCKET = "archive"
CUSTOMER = "ana.quill@example.org"
HER_LETTERS = 10


@dataclass
class Archive:
    stage: Stage
    # Those of the customer's letters, whose orders are `ord-4711-0` and so on.
    message_ids: list[str]
    # A copy of each segment, for `zcat`.
    folder: Path

    def dlo(self, *arguments: str) -> Result:
        return self.stage.command(binary("dlo", "release"), *arguments, "--bucket", BUCKET)

    def segments_read_by(self, *arguments: str) -> int:
        with Proxy(self.stage.cloud.url) as proxy:
            environment = self.stage.cloud.environment | {"AWS_ENDPOINT_URL": proxy.url}
            command = [str(binary("dlo", "release")), *arguments, "--bucket", BUCKET]
            subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
            return proxy.steps.count("GET letters")

    def zcat_and_grep(self, text: str) -> Result:
        """It is spared the download, and need not ignore letter case."""
        return self.stage.command("sh", "-c", f'zcat {self.folder}/* | grep -c -F "$0"', text)

    def segments(self) -> dict[str, bytes]:
        cloud = self.stage.cloud
        return {key: cloud.read(BUCKET, key) for key in cloud.keys(BUCKET, "letters/")}


@contextlib.contextmanager
def archive_of(letters: int) -> Iterator[Archive]:
    with stage(0) as empty, tempfile.TemporaryDirectory() as folder:
        cloud, versioned = empty.cloud, {"Status": "Enabled"}
        cloud.client("s3").put_bucket_versioning(Bucket=BUCKET, VersioningConfiguration=versioned)
        filled = Archive(Stage(cloud, empty.url, letters), [], Path(folder))
        assert isinstance(cloud, Fake)
        for number in range(HER_LETTERS):
            cloud.fill("dlq", letters // HER_LETTERS - 1)
            body = json.dumps({"order": f"ord-4711-{number}", "email": CUSTOMER})
            sent = cloud.client("sqs").send_message(QueueUrl=empty.url, MessageBody=body)
            filled.message_ids.append(sent["MessageId"])
        filled.stage.dlo_sweep()
        for number, content in enumerate(filled.segments().values()):
            (filled.folder / f"{number}.gz").write_bytes(content)
        yield filled
