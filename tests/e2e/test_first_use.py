"""The guides' commands, as they are written, by someone who has no Rust."""

import json
import subprocess
import sys
import tarfile
from urllib.parse import parse_qsl

import pytest

from harness import lambda_consumer, orders, release, stack
from harness.paths import ROOT, tool
from harness.serving import Response, Server, wait_for
from harness.shell import commands_under

pytestmark = pytest.mark.xdist_group("first use")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return release.wheel(tmp_path_factory.mktemp("cargo"), tmp_path_factory.mktemp("wheel"))


def failing_consumer(aws):
    """A team's own queue, whose Lambda function has dead-lettered two orders."""
    source, dlq = aws.queue_pair("orders")
    shop = stack.Stack(aws, "orders", {"SourceQueueUrl": source, "DeadLetterQueueUrl": dlq})
    lambda_consumer.deploy(shop)
    orders.send(shop, lambda_consumer.bad_orders()[:2])
    assert lambda_consumer.wait_until_idle(shop) == 2
    return dlq


def test_three_commands_and_five_questions_take_a_queue_to_its_first_ticket(
    shell, own_aws, wheel, github, slack
):
    dlq = failing_consumer(own_aws)
    before = own_aws.attributes(dlq)
    home = shell.folder.parent
    (home / "bin/dlo").unlink()
    (home / "Downloads" / wheel.name).symlink_to(wheel)
    first, afterwards = commands_under("A first stack", "docs/deploy.md")
    assert len(first.splitlines()) == 1 + 3 and first in (ROOT / "README.md").read_text()

    screen = shell.run(
        first,
        {
            "Which should be watched?": "",
            "project, or nothing": f"{github.url}/{github.project}",
            # This and the other like it are asked only because the stand-ins are on loopback.
            "Which tracker is that?": "",
            "A GitHub token": github.token,
            "A webhook of": slack.secret(),
            "Which chat is that?": "",
            "[y/N]": "y",
        },
    )
    assert ["1", "orders-dlq", "2", "orders", "/aws/lambda/charge-orders", "-"] in [
        line.split() for line in screen.splitlines()
    ]
    assert all(f"{hop:8} after" in screen for hop in ["archive", "ticket", "chat"])
    wait_for("the cause's ticket", lambda: any("KeyError" in it.title for it in github.issues))
    assert "KeyError" in shell.run(afterwards)

    written = (shell.folder / "samconfig.toml").read_text()
    assert github.token not in screen + written and slack.secret() not in screen + written
    again = "dlo init --overwrite --bundle dead-letter-office-*/"
    assert "stack dead-letter-office exists" in shell.run(again, status=2)
    shell.run(*commands_under("Removal", "docs/deploy.md"))
    assert "no Dead Letter Office stack" in shell.run("dlo incidents", status=2)
    assert own_aws.attributes(dlq) == before


def test_the_packed_dlo_works_outside_the_checkout(office, wheel, tmp_path):
    pack = [sys.executable, "tools/pack.py", wheel]
    with tarfile.open(subprocess.check_output(pack, cwd=ROOT, text=True).strip()) as archive:
        archive.extractall(tmp_path, filter="data")
    office.send_orders(2)
    peek = [next(tmp_path.glob("*/dlo")), "peek", office.name, "--json"]
    assert json.loads(subprocess.check_output(peek, cwd="/", env=office.environment))["seen"] == 2


def test_a_bundle_cannot_be_made_or_deployed_for_another_architecture(shell, unpacked, tmp_path):
    other = {"x86_64": "arm64", "arm64": "x86_64"}[release.ARCHITECTURE]
    packed = release.pack_bundle(release.built_functions(tmp_path / "built"), tmp_path, other)
    assert packed.returncode == 1 and f"this bundle is for {other}" in packed.stderr

    deploy = f"sam deploy -t {unpacked}/template.json --stack-name s --resolve-s3"
    refused = shell.run(
        f"{deploy} --capabilities CAPABILITY_IAM --parameter-overrides Architecture={other}",
        status=1,
    )
    assert "Architecture" in refused.rsplit("Error:", 1)[1]


class StackSets(Server):
    """MiniStack has no StackSets. This makes each instance a stack, in its one account."""

    def __init__(self, aws):
        super().__init__()
        self.aws, self.set = aws, {}

    def handle(self, request):
        form = dict(parse_qsl(request.body.decode()))

        def members(name):
            return [it for key, it in form.items() if key.startswith(name)]

        if form["Action"] == "CreateStackSet":
            assert form["PermissionModel"] == "SELF_MANAGED"
            keys, values = members("Parameters")[::2], members("Parameters")[1::2]
            self.set = {
                "StackName": f"StackSet-{form['StackSetName']}-1",
                "TemplateURL": form["TemplateURL"],
                "Capabilities": members("Capabilities"),
                "Parameters": [
                    {"ParameterKey": key, "ParameterValue": value}
                    for key, value in zip(keys, values, strict=True)
                ],
            }
        for region in members("Regions"):
            self.aws.client_in(region, "cloudformation").create_stack(**self.set)
        action = form["Action"]
        return Response(200, f"<{action}Response><{action}Result/></{action}Response>".encode())


def test_a_stack_set_rolls_the_bundle_out_and_dlo_reads_every_region(shell, own_aws):
    (shell.folder.parent / "bin/aws").symlink_to(tool("awscli", "aws"))
    roll_out, read = commands_under("Many accounts", "docs/rollout.md")
    with StackSets(own_aws) as sets:
        shell.run(f"export AWS_ENDPOINT_URL_CLOUDFORMATION={sets.url}\n{roll_out}")
    for region in ["us-east-1", "eu-west-1"]:
        waiter = own_aws.client_in(region, "cloudformation").get_waiter("stack_create_complete")
        waiter.wait(StackName=sets.set["StackName"], WaiterConfig={"Delay": 1})
        sqs = own_aws.client_in(region, "sqs")
        queue = sqs.create_queue(QueueName="orders-dlq", tags={"dlo:watch": "true"})["QueueUrl"]
        sqs.send_message(QueueUrl=queue, MessageBody="{}")
        shell.run(f"dlo drill orders-dlq --now --region {region}")
    rows = [line.split()[0] for line in shell.run(read).splitlines()]
    assert rows == ["WHERE", "us-east-1", "eu-west-1"]


def test_make_invoke_reaches_each_function():
    command = ["make", "--old-file=tools", "--old-file=build", "invoke"]
    shown = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=200)
    assert shown.returncode == 0, shown.stdout + shown.stderr
    for answer in ['"new":3', '"action":"opened"', '"posted":1', "KeyError"]:
        assert answer in shown.stdout
