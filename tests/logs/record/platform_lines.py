"""The lines that Lambda writes around an invocation. These are modelled, not recorded."""

import json
from typing import Literal

from .recording import Event

# Lambda used to tell of a timeout or a kill in a line of its own, and now does so in `REPORT`.
Format = Literal["text", "old text", "json"]
Ending = Literal["returned", "timeout", "killed", "exited"]
TIME = "2026-01-01T00:00:00.000Z"


def around(events: list[Event], request_id: str, form: Format, ending: Ending) -> list[Event]:
    end = max((offset for offset, _ in events), default=0) + 1
    if ending == "timeout":
        end = 3000
    if form == "json":
        start, last = json_lines(request_id, ending, end)
    else:
        start, last = text_lines(request_id, form, ending, end)
    return [(0, start), *events, *((end, line) for line in last)]


def text_lines(request_id: str, form: Format, ending: Ending, end: int) -> tuple[str, list[str]]:
    report = (
        f"REPORT RequestId: {request_id}\tDuration: {end}.00 ms\tBilled Duration: {end} ms\t"
        f"Memory Size: 128 MB\tMax Memory Used: {128 if ending == 'killed' else 71} MB\t"
    )
    exited = f"RequestId: {request_id} Error: Runtime exited with error: "
    old = {
        "timeout": f"{TIME} {request_id} Task timed out after 3.00 seconds\n\n",
        "killed": f"{exited}signal: killed\nRuntime.ExitError\n",
        "exited": f"{exited}exit status 1\nRuntime.ExitError\n",
    }
    new = {
        "timeout": "Status: timeout",
        "killed": "Status: error\tError Type: Runtime.OutOfMemory",
        "exited": "Status: error\tError Type: Runtime.ExitError",
    }
    last = [f"END RequestId: {request_id}\n"]
    if form == "text":
        last.append(f"{report}{new.get(ending, '')}\n")
    elif ending == "timeout":
        last += [f"{report}\n", old[ending]]
    else:
        last = [*([old[ending]] if ending in old else []), *last, f"{report}\n"]
    return f"START RequestId: {request_id} Version: $LATEST\n", last


def json_lines(request_id: str, ending: Ending, end: int) -> tuple[str, list[str]]:
    def line(kind: str, **record: object) -> str:
        event = {"time": TIME, "type": kind, "record": {"requestId": request_id, **record}}
        return json.dumps(event, separators=(",", ":"))

    status = {
        "returned": {"status": "success"},
        "timeout": {"status": "timeout"},
        "killed": {"status": "error", "errorType": "Runtime.OutOfMemory"},
        "exited": {"status": "error", "errorType": "Runtime.ExitError"},
    }[ending]
    metrics = {"durationMs": end, "billedDurationMs": end, "memorySizeMB": 128}
    start = line("platform.start", version="$LATEST")
    return start, [line("platform.report", metrics=metrics, **status)]
