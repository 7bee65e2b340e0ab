"""demo/consumer.py, run on one message, with the lines that Lambda would log."""

import importlib
import logging
import os
import traceback
import uuid
from dataclasses import dataclass
from datetime import datetime
from logging.handlers import BufferingHandler

from harness.fake import Logged

NAME = "charge-orders"
LOG_GROUP = f"/aws/lambda/{NAME}"

os.environ["RATES"] = '{"EUR": 1}'
consumer = importlib.import_module("demo.consumer")
records = BufferingHandler(capacity=100)
consumer.logger.addHandler(records)
consumer.logger.setLevel(logging.INFO)
consumer.logger.propagate = False


@dataclass
class Invocation:
    has_failed: bool
    logged: Logged


def knows_francs() -> bool:
    return "CHF" in consumer.RATES


def set_knows_francs(knows: bool) -> None:
    if knows:
        consumer.RATES["CHF"] = 1.07
    else:
        consumer.RATES.pop("CHF", None)


def invoke(message_id: str, body: str, at: datetime) -> Invocation:
    request, errors = uuid.uuid4(), []
    try:
        consumer.handler({"Records": [{"messageId": message_id, "body": body}]}, None)
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__)[1:]).rstrip()
        frames = frames.replace(os.path.dirname(str(consumer.__file__)), "/var/task")
        text = f"{type(error).__name__}: {error}\nTraceback (most recent call last):\n{frames}"
        # Lambda keeps a traceback in one event in this way.
        errors.append("[ERROR] " + text.replace("\n", "\r").replace("  ", "\u00a0\u00a0"))
    stamp = at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    lines = [
        f"START RequestId: {request} Version: $LATEST",
        *(f"[INFO]\t{stamp}\t{request}\t{record.getMessage()}" for record in records.buffer),
        *errors,
        f"END RequestId: {request}",
        f"REPORT RequestId: {request}\tDuration: 1.20 ms\tBilled Duration: 2 ms\t",
    ]
    records.flush()
    ended = [f"{line}\n" for line in lines]
    return Invocation(bool(errors), Logged(group=LOG_GROUP, stream="0", at=stamp, lines=ended))
