"""Runs every function and command in a restored world, to see which fields each prints."""

import json
from typing import Any

from harness.paths import ROOT
from harness.released.interface import Interface, of_json, of_metrics
from harness.released.world import AT_ONCE, EMAILS, ORDERS, PAYMENTS, STOCK, World, url_of
from harness.serving import Response


def of_functions(world: World) -> Interface:
    """Each is seen to fail as well, since some fields and metrics appear only then."""
    schedule = json.loads((ROOT / "tests" / "events" / "schedule.json").read_text())
    world.create_queue("office-sweeps", {}, {})
    variables = {"DLO_STACK": "shop", "DLO_SWEEP_QUEUE_URL": url_of("office-sweeps")}
    with world.function("archive-to-s3", **variables) as function:
        sweeps = [function.invoke()]
        for dlq in (ORDERS, EMAILS):
            world.aws.fill(dlq, 1)
        sweeps += [function.invoke(schedule), function.invoke()]
        world.proxy.deny(lambda step: step == "ReceiveMessage")
        sweeps.append(function.invoke({"nudge": STOCK}))
        world.proxy.deny(lambda _step: False)
        interface = {
            "archive-to-s3 report": of_json(*sweeps),
            "archive-to-s3 metrics": of_metrics(function.log()),
        }

    nudge = {"messageId": "1", "eventSource": "aws:sqs", "body": json.dumps({"nudge": ORDERS})}
    for name, service in [("open-ticket", world.github), ("alarm-to-chat", world.slack)]:
        with world.function(name, **variables) as function:
            service.refusals.extend([Response(400)] * 20)
            refused = function.invoke({"Records": [nudge]})
            service.refusals.clear()
            interface[f"{name} report"] = of_json(refused, function.invoke())
            interface[f"{name} metrics"] = of_metrics(function.log())
    return interface


def of_commands(world: World) -> Interface:
    world.invoke("archive-to-s3")
    incidents = world.incidents()
    (muted,) = (incident["id"] for incident in incidents if incident["mute"])
    # In this order, each has something to act on. No consumer runs, so a canary is inconclusive.
    runs = [
        ("show", 0, ["show", muted]),
        ("peek", 0, ["peek", ORDERS]),
        ("sweep", 0, ["sweep", ORDERS]),
        ("unmute", 0, ["unmute", muted]),
        ("mute", 0, ["mute", muted, "--for", "7d"]),
        ("discard", 0, ["discard", ORDERS, "--all", "--limit", "1", "--yes"]),
        ("redrive", 0, ["redrive", PAYMENTS, *AT_ONCE]),
        ("redrive", 3, ["redrive", ORDERS, "--yes", "--canary-wait", "1s"]),
        ("redrive --dry-run", 0, ["redrive", ORDERS, "--dry-run"]),
        ("redrive --managed", 0, ["redrive", STOCK, "--managed", "--yes"]),
        ("doctor", 3, ["doctor", ORDERS]),
        ("drill", 3, ["drill", EMAILS, "--timeout", "1s"]),
        ("rebuild", 0, ["rebuild", EMAILS, "--mode", "keep", "--yes"]),
    ]
    printed: dict[str, list[Any]] = {"incidents": [incidents], "letters": world.letters()}
    for name, status, arguments in runs:
        printed.setdefault(name, []).append(world.dlo_json(*arguments, status=status))
    return {f"dlo {name}": of_json(*documents) for name, documents in printed.items()}
