"""What each `dlo` command takes for one small job, beside an archive of any size."""

import json

from bench.measure import Result, Stage, stage
from bench.pages import BUCKET, dlo
from harness.fake import Fake
from harness.paths import binary

JOB_LETTERS = 100
# Nothing smaller than the index says what each week held.
READ_THE_WHOLE_INDEX = ("report", "report --incident")


def of_commands(archived: int) -> dict[str, Result]:
    """The job is the newest incident's letters. The archive's other letters are from today too."""
    with stage(archived) as filled:
        cloud = filled.cloud
        assert isinstance(cloud, Fake)
        filled.dlo_sweep()
        filled.create_source()
        sqs, body = cloud.client("sqs"), json.dumps({"type": "Rare"})
        ids = [
            sqs.send_message(QueueUrl=filled.url, MessageBody=body)["MessageId"]
            for _ in range(JOB_LETTERS)
        ]
        small = Stage(cloud, filled.url, 0)

        def run(command: str) -> Result:
            cloud.take_requests()
            return small.command(binary("dlo", "release"), *command.split(), "--bucket", BUCKET)

        results = {"peek": run("peek dlq"), "sweep": run("sweep dlq --mode drain")}
        incident = json.loads(dlo(cloud, "incidents", "--json"))[-1]["id"]
        redrive = f"redrive --incident {incident} --to orders --no-canary --rate 1000"
        commands = {
            "incidents": "incidents",
            "show": f"show {incident}",
            "letters --incident": f"letters --incident {incident}",
            "letters --message-id": f"letters --message-id {ids[0]}",
            "letters --limit 1": "letters --limit 1",
            "mute": f"mute {incident}",
            "redrive --dry-run": f"{redrive} --dry-run",
            "redrive": f"{redrive} --limit 50 --yes",
            "discard": f"discard --incident {incident} --yes",
            "jobs": "jobs --all",
            "trace by id": f"trace {ids[0]}",
            "report": "report",
            "report --incident": f"report --incident {incident}",
        }
        return results | {name: run(command) for name, command in commands.items()}
