"""deploy/terraform, as a bundle has it, with OpenTofu on MiniStack."""

import json
import re
import shutil
from pathlib import Path

import pytest

from harness import stack
from harness.paths import ROOT, tool
from harness.shell import commands_under

pytestmark = pytest.mark.xdist_group("terraform")
MODULE = ROOT / "deploy/terraform"
OF_THE_MODULE = {"name", "bundle", "code_bucket", "tags"}
# The mirror has the provider under Terraform's registry, which OpenTofu does not assume.
REGISTRY = "registry.terraform.io"


def snake_case(name):
    return re.sub(r"(?<=.)([A-Z])", r"_\1", name).lower()


def blocks(kind, file):
    """The arguments of each such block, by its name."""
    found = re.findall(rf'^{kind} "(\w+)" {{\n(.*?)^}}', (MODULE / file).read_text(), re.M | re.S)
    return {name: dict(re.findall(r"^ +(\w+) += (.*)$", body, re.M)) for name, body in found}


def as_variable(name, parameter):
    """The arguments that a parameter's variable must have, and how it is passed on."""
    default, allowed = parameter["Default"], parameter.get("AllowedValues", [])
    variable, passed = {"description": json.dumps(parameter["Description"])}, f"var.{name}"
    if default in ("true", "false"):
        return variable | {"type": "bool", "default": default}, passed
    if "separated by commas" in parameter.get("ConstraintDescription", ""):
        return variable | {"type": "list(string)", "default": "[]"}, f'join(",", {passed})'
    kind, read = ("number", int) if str(default).isdigit() else ("string", str)
    variable |= {"type": kind, "default": json.dumps(read(default))}
    if allowed:
        variable["condition"] = f"contains({json.dumps([*map(read, allowed)])}, {passed})"
        variable["error_message"] = f'"It must be one of {", ".join(allowed)}."'
    return variable, passed


def test_the_module_has_the_templates_parameters_and_outputs():
    template = stack.template()
    del template["Parameters"]["Architecture"]
    wanted = {
        name: as_variable(snake_case(name), it) for name, it in template["Parameters"].items()
    }
    variables = blocks("variable", "variables.tf")
    assert {name: it for name, it in variables.items() if name not in OF_THE_MODULE} == {
        snake_case(name): variable for name, (variable, _) in wanted.items()
    }
    passed = dict(re.findall(r"^    ([A-Z]\w+) += (.*)$", (MODULE / "main.tf").read_text(), re.M))
    assert passed == {name: value for name, (_, value) in wanted.items()}
    assert {name: it["value"] for name, it in blocks("output", "outputs.tf").items()} == {
        snake_case(name): f'lookup(aws_cloudformation_stack.this.outputs, "{name}", null)'
        for name in template["Outputs"]
    }


@pytest.fixture
def shell(shell, tmp_path):
    """With OpenTofu as `terraform`, and the provider from a folder."""
    tofu = tool("tofu", "tofu")
    (tmp_path / "bin/terraform").symlink_to(tofu)
    mirror = tmp_path / "mirror/registry.opentofu.org"
    mirror.parent.mkdir()
    shutil.copytree(tofu.parents[1] / "plugins" / REGISTRY, mirror, copy_function=link)
    settings = tmp_path / "tofurc"
    settings.write_text(
        f'provider_installation {{\n filesystem_mirror {{\n path = "{mirror.parent}"\n }}\n}}\n'
    )
    shell.environment |= {"TF_CLI_CONFIG_FILE": str(settings), "CHECKPOINT_DISABLE": "1"}
    return shell


def link(source, destination):
    Path(destination).symlink_to(source)


def test_it_is_applied_changed_and_destroyed(shell, own_aws, github):
    _, dlq = own_aws.queue_pair("orders")
    own_aws.client("sqs").send_message(QueueUrl=dlq, MessageBody='{"error": "NoStock"}')
    own_aws.client("s3").create_bucket(Bucket="artifacts")
    (shell.folder / "provider.tf").write_text('provider "aws" {\n  s3_use_path_style = true\n}\n')
    # The provider reads a bucket's tags at an address that loopback does not have.
    (shell.folder / "bucket_override.tf").write_text(
        'module "dead_letter_office" {\n  code_bucket = { name = "artifacts" }\n}\n'
    )
    (commands,) = commands_under("Terraform and OpenTofu", "docs/rollout.md")
    answers = {
        "Which should be watched?": "",
        "project, or nothing": f"{github.url}/{github.project}",
        "Which tracker is that?": "",
        "A GitHub token": github.token,
        "A webhook of": "",
        "[y/N]": "y",
        "Enter a value:": "yes",
    }
    shell.run(commands, answers)
    shell.run("terraform fmt -check -diff -recursive && terraform plan -detailed-exitcode")
    shell.run("dlo drill --now")
    assert any("NoStock" in issue.title for issue in github.issues)

    module = shell.folder / "dead-letter-office.tf"
    module.write_text(module.read_text().replace("\n}", '\n  mode = "drain"\n}'))
    shell.run("terraform apply -auto-approve")
    office = stack.deployed(own_aws, "dead-letter-office")
    assert [it["deleted"] for it in office.sweep()["queues"]] == [1]

    # With no bucket given, the module plans one of its own.
    (shell.folder / "bucket_override.tf").rename(shell.folder / "aside")
    assert "aws_s3_bucket.code[0] will be created" in shell.run("terraform plan -no-color")
    (shell.folder / "aside").rename(shell.folder / "bucket_override.tf")

    shell.run("terraform destroy -auto-approve")
    assert own_aws.keys("artifacts", "") == []
    assert own_aws.archived(office.outputs["BucketName"])
    assert "no Dead Letter Office stack" in shell.run("dlo incidents", status=2)
