"""Moves every time in the recording by whole days, so that nothing in it ages or expires.

A segment's name holds only the time of day, which therefore stays right.
"""

import gzip
import json
import re
from datetime import date, timedelta
from typing import Any

# In timestamps, day keys, `date=` folders and prose. The year 1970 stands for "never", and stays.
DATE = re.compile(r"(?<![\w-])2\d{3}-\d\d-\d\d(?!\d)")
IN_MILLISECONDS = ("SentTimestamp", "ApproximateFirstReceiveTimestamp")
DAY_SECONDS = 86_400


def shift_text(text: str, days: int) -> str:
    return DATE.sub(lambda found: str(date.fromisoformat(found[0]) + timedelta(days)), text)


def shift_json(value: Any, days: int) -> Any:
    if isinstance(value, str):
        return shift_text(value, days)
    if isinstance(value, list):
        return [shift_json(item, days) for item in value]
    if isinstance(value, dict):
        return {shift_text(key, days): _shift_field(key, it, days) for key, it in value.items()}
    return value


def shift_object(key: str, content: bytes, days: int) -> bytes:
    is_compressed = key.endswith(".gz")
    lines = (gzip.decompress(content) if is_compressed else content).splitlines()
    documents = [shift_json(json.loads(line), days) for line in lines]
    if "/seen/" in key:
        # A row is a digest, an incident, the second that the letter was sent, and a state.
        for row in documents[0]["letters"]:
            row[2] += days * DAY_SECONDS
    ending = "\n" if ".jsonl" in key else ""
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    shifted = "".join(encode(document) + ending for document in documents).encode()
    return gzip.compress(shifted, mtime=0) if is_compressed else shifted


def _shift_field(name: str, value: Any, days: int) -> Any:
    if name == "body" and isinstance(value, str):
        # A letter's body is exact, and a ticket's must match the ledger's digest of it.
        return value
    if name in IN_MILLISECONDS:
        return str(int(value) + days * DAY_SECONDS * 1_000)
    if name == "arrivals":
        # A bucket is two to the power of `scale` minutes.
        buckets = days * 24 * 60 >> value["scale"]
        return value | {
            "buckets": {str(int(at) + buckets): count for at, count in value["buckets"].items()},
            "hours": {str(int(at) + days * 24): count for at, count in value["hours"].items()},
        }
    return shift_json(value, days)
