"""The current build offers all that the release did: flags, fields, metrics and the template."""

import pytest

from harness.paths import binary
from harness.released import interface, tour
from harness.released.interface import missing
from harness.released.recording import Recording, load_json
from harness.stack import template


def test_every_command_keeps_its_flags():
    assert missing(load_json("flags"), interface.of_command_line(binary("dlo"))) == []


def test_every_command_keeps_its_json_fields():
    with Recording.load().restored() as world:
        assert missing(load_json("commands"), tour.of_commands(world)) == []


def test_every_function_keeps_its_report_and_its_metrics():
    with Recording.load().restored() as world:
        assert missing(load_json("functions"), tour.of_functions(world)) == []


def test_the_template_keeps_its_parameters_outputs_and_logical_ids():
    assert missing(load_json("template"), interface.of_template(template())) == []


def test_a_new_parameter_has_a_default_so_that_an_update_needs_none():
    released = {statement.split()[0] for statement in load_json("template")["parameters"]}
    required = {name for name, it in template()["Parameters"].items() if "Default" not in it}
    assert required <= released


def test_a_changed_template_is_noticed():
    changed = template()
    changed["Parameters"]["MaxReceiveCount"] |= {"Type": "String", "Default": 6}
    changed["Parameters"]["Fifo"]["AllowedValues"] = ["false"]
    changed["Resources"]["Renamed"] = changed["Resources"].pop("ArchiveFunction")
    del changed["Outputs"]["BucketName"]
    assert missing(load_json("template"), interface.of_template(changed)) == [
        "parameters: Fifo accepts 'true'",
        "parameters: MaxReceiveCount is Number",
        "parameters: MaxReceiveCount defaults to '5'",
        "outputs: BucketName",
        "resources: ArchiveFunction is AWS::Serverless::Function",
    ]


@pytest.mark.parametrize(
    ("edit", "lost"),
    [
        ("s/-y, --yes/    --yes/", "dlo redrive: -y means --yes"),
        ("s/--regex/--regexp/", "dlo letters: --regex means --grep"),
        ("s/--for <TIME>/--for/", "dlo mute: --for takes a value"),
        ("s/^  unmute /  unsilence /", "dlo unmute: argument 1"),
    ],
)
def test_a_changed_flag_is_noticed(tmp_path, edit, lost):
    changed = tmp_path / "dlo"
    changed.write_text(f"#!/bin/sh\n'{binary('dlo')}' \"$@\" 2>&1 | sed '{edit}'\n")
    changed.chmod(0o755)
    assert lost in missing(load_json("flags"), interface.of_command_line(changed))


def test_a_field_that_is_renamed_or_changes_its_type_is_noticed():
    incidents = Recording.load().incidents
    for incident in incidents:
        incident["gone"] = incident.pop("left")
        incident["open"] = str(incident["open"])
    released = {"dlo incidents": load_json("commands")["dlo incidents"]}
    assert missing(released, {"dlo incidents": interface.of_json(incidents)}) == [
        "dlo incidents: $[].left",
        "dlo incidents: $[].left is number",
        "dlo incidents: $[].open is number",
    ]
