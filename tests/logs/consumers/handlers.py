"""Lambda handlers, one for each common way to log."""

import json
import logging
import os
import signal
import time
from typing import Any

from aws_lambda_powertools import Logger
from aws_lambda_powertools.utilities import batch
from orders import fulfil, fulfil_with_requests

Event = dict[str, Any]

log = logging.getLogger()
log.setLevel(logging.INFO)
structured = Logger(service="orders")


def throws(event: Event, _: object) -> None:
    for record in event["Records"]:
        log.info("Processing message %s", record["messageId"])
        log.info("Charging order %s", json.loads(record["body"])["orderId"])
        fulfil_with_requests(record["body"])


def prints(event: Event, _: object) -> None:
    for record in event["Records"]:
        print("received", record["messageId"])
        fulfil_with_requests(record["body"])
        print("done", record["messageId"])


def logs_no_id(event: Event, _: object) -> None:
    for record in event["Records"]:
        fulfil_with_requests(record["body"])


def logs_event(event: Event, context: object) -> None:
    log.info(json.dumps(event))
    logs_no_id(event, context)


def catches(event: Event, _: object) -> Event:
    failures = []
    for record in event["Records"]:
        log.info("Processing %s body=%s", record["messageId"], {"lastError": "KeyError: 'x'"})
        try:
            fulfil(record["body"])
        except Exception:
            log.exception("Could not process the record")
            failures.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failures}


@structured.inject_lambda_context
def with_logger(event: Event, _: object) -> None:
    for record in event["Records"]:
        structured.append_keys(message_id=record["messageId"])
        structured.info("Fulfilling the order")
        try:
            fulfil(record["body"])
        except Exception:
            structured.exception("Failed to process record")


def with_processor(event: Event, context: Any) -> object:
    processor = batch.BatchProcessor(batch.EventType.SQS)
    return batch.process_partial_response(
        event, lambda record: fulfil(record.body), processor, context
    )


def dies(event: Event, _: object) -> None:
    for record in event["Records"]:
        log.info("Processing message %s", record["messageId"])
        sku = json.loads(record["body"])["sku"]
        time.sleep(60 if sku == "anvil" else 0.01)
        if sku == "bolt":
            os.kill(os.getpid(), signal.SIGKILL)
        if sku == "chain":
            os._exit(1)
