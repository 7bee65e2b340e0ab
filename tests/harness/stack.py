"""template.yaml, deployed by `sam deploy` to the local AWS."""

import functools
import json
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from samcli.yamlhelper import yaml_parse

from harness.local_aws import LocalAws
from harness.paths import ROOT, binary, tool


@dataclass
class Stack:
    aws: LocalAws
    name: str
    outputs: dict[str, str]

    def set_alarm(self, state: str) -> None:
        """MiniStack has no SQS metrics, so the alarm cannot change by itself."""
        self.aws.client("cloudwatch").set_alarm_state(
            AlarmName=self.outputs["DepthAlarmName"],
            StateValue=state,
            StateReason="Set by hand: MiniStack has no SQS metrics.",
        )

    def sweep(self) -> Any:
        return self.invoke(self.outputs["ArchiveFunctionName"])

    def invoke(self, function: str, event: object = None) -> Any:
        payload = json.dumps(event or {})
        reply = self.aws.client("lambda").invoke(FunctionName=function, Payload=payload)
        return json.load(reply["Payload"])

    def physical_id(self, logical_id: str) -> str:
        found = self.aws.client("cloudformation").describe_stack_resource(
            StackName=self.name, LogicalResourceId=logical_id
        )
        return str(found["StackResourceDetail"]["PhysicalResourceId"])


def template(path: Path = ROOT / "template.yaml") -> dict[str, Any]:
    return dict(yaml_parse(path.read_text()))


def deploy(
    aws: LocalAws, name: str, parameters: dict[str, str], source: dict[str, Any] | None = None
) -> Stack:
    """Deploys debug builds, which take minutes less than `sam build`'s."""
    built = source or template()
    for resource in built["Resources"].values():
        if resource["Type"] == "AWS::Serverless::Function":
            function = resource["Metadata"]["BuildProperties"]["Binary"]
            resource["Properties"]["CodeUri"] = str(_zipped(function, aws.home))
    path = aws.home / f"{name}.json"
    path.write_text(json.dumps(built))

    overrides = [f'{key}="{value}"' for key, value in parameters.items()]
    sam(
        aws,
        *("deploy", "--template-file", str(path), "--stack-name", name, "--resolve-s3"),
        *("--capabilities", "CAPABILITY_IAM", "--no-confirm-changeset"),
        *(["--parameter-overrides", *overrides] if overrides else []),
    )
    return deployed(aws, name)


def deployed(aws: LocalAws, name: str) -> Stack:
    (described,) = aws.client("cloudformation").describe_stacks(StackName=name)["Stacks"]
    return Stack(aws, name, {it["OutputKey"]: it["OutputValue"] for it in described["Outputs"]})


def sam(aws: LocalAws, *arguments: str) -> None:
    done = subprocess.run(
        [tool("sam", "sam"), *arguments],
        env=aws.environment | {"SAM_CLI_POLL_DELAY": "0.5"},
        cwd=aws.home,
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise RuntimeError(f"`sam {arguments[0]}` failed:\n{done.stdout}{done.stderr}")


@functools.cache
def _zipped(function: str, home: Path) -> Path:
    folder = home / function
    folder.mkdir()
    subprocess.run(["strip", "-o", folder / "bootstrap", binary(function)], check=True)
    # Compressing a debug build would take seconds, and it goes no further than this machine.
    with zipfile.ZipFile(home / f"{function}.zip", "w") as archive:
        archive.write(folder / "bootstrap", "bootstrap")
    return home / f"{function}.zip"
