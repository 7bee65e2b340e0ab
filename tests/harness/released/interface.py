"""What a build offers to people and scripts, as short statements grouped by subject.

A later build may make more of them true, and must keep all of the release's.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Interface = dict[str, list[str]]

OPTION = re.compile(r"^ {2,6}(?:(-\w), )?(--[\w-]+)( <\S+>)?(.*(?:\n {8,}.*)*)", re.MULTILINE)
# An incident's id or a queue's name, where one is the key of a map.
VARYING_KEY = re.compile(r"[0-9a-f]{10}|.*[-:.].*|orders|payments|emails")
JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
}


def missing(released: Interface, current: Interface) -> list[str]:
    return [
        f"{subject}: {statement}"
        for subject, statements in released.items()
        for statement in statements
        if statement not in current.get(subject, [])
    ]


def of_command_line(dlo: Path) -> Interface:
    def help_of(*command: str) -> str:
        return subprocess.check_output([dlo, *command, "-h"], env={}, text=True)

    overview = help_of()
    listing = overview.split("Commands:")[1].split("\n\n")[0]
    interface = {"dlo": sorted(_options(overview))}
    for command in re.findall(r"^  (?!help\b)([a-z-]+)", listing, re.MULTILINE):
        text = help_of(command)
        interface[f"dlo {command}"] = sorted([*_arguments(text), *_options(text)])
    return interface


def _arguments(text: str) -> Iterator[str]:
    for position, line in enumerate(re.findall(r"^  [<\[].*", text, re.MULTILINE), 1):
        yield f"argument {position}"
        if line.startswith("  ["):
            yield f"argument {position} is optional"
        yield from (f"argument {position} accepts {it}" for it in _noted("possible values", line))


def _options(text: str) -> Iterator[str]:
    for short, flag, value, description in OPTION.findall(text):
        yield f"{flag} takes a value" if value else f"{flag} is a switch"
        for alias in filter(None, [short, *_noted("alias(?:es)?", description)]):
            yield f"{alias} means {flag}"
        yield from (f"{flag} accepts {it}" for it in _noted("possible values", description))
        yield from (f"{flag} is read from {it.rstrip('=')}" for it in _noted("env", description))
        # A default of several words is an explanation, which may be reworded.
        defaults = [it for it in _noted("default", description) if " " not in it]
        yield from (f"{flag} defaults to {it}" for it in defaults)


def _noted(label: str, description: str) -> list[str]:
    note = re.search(rf"\[{label}: ([^\]]*)\]", " ".join(description.split()))
    return note[1].split(", ") if note else []


def of_json(*documents: Any) -> list[str]:
    """Each field's path and, where it was not null, its type."""
    return sorted({field for document in documents for field in _fields("$", document)})


def _fields(path: str, value: Any) -> Iterator[str]:
    yield path
    if value is not None:
        yield f"{path} is {JSON_TYPES[type(value)]}"
    if isinstance(value, list):
        for item in value:
            yield from _fields(f"{path}[]", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(f"{path}.{'*' if VARYING_KEY.fullmatch(key) else key}", item)


def of_metrics(log: str) -> list[str]:
    lines = [json.loads(line) for line in log.splitlines() if '"CloudWatchMetrics"' in line]
    return sorted(
        {
            f"{directive['Namespace']}/{metric['Name']} in {metric['Unit']} by {', '.join(names)}"
            for line in lines
            for directive in line["_aws"]["CloudWatchMetrics"]
            for metric in directive["Metrics"]
            for names in directive["Dimensions"]
        }
    )


def of_template(template: dict[str, Any]) -> Interface:
    parameters = []
    for name, parameter in template["Parameters"].items():
        parameters.append(f"{name} is {parameter['Type']}")
        if "Default" in parameter:
            parameters.append(f"{name} defaults to {str(parameter['Default'])!r}")
        allowed = [f"{name} accepts {str(it)!r}" for it in parameter.get("AllowedValues", [])]
        parameters += allowed or [f"{name} has no list of values"]
    return {
        "parameters": parameters,
        "outputs": list(template["Outputs"]),
        "resources": [f"{name} is {it['Type']}" for name, it in template["Resources"].items()],
    }
