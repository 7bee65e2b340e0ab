"""An ordinary Lambda handler. It knows nothing of Dead Letter Office, and catches nothing."""

import json
import logging
import os
from typing import Any

logging.basicConfig(level=logging.INFO)
logger = logging.getLogger(__name__)

RATES = json.loads(os.environ["RATES"])


class CardDeclinedError(Exception):
    pass


def handler(event: dict[str, Any], _context: object) -> None:
    for record in event["Records"]:
        logger.info("Processing message %s", record["messageId"])
        charge(json.loads(record["body"]))


def charge(order: dict[str, Any]) -> None:
    euros = order["total"] * RATES[order["currency"]]
    each = euros / order["quantity"]
    if order["card_expires"] < "2025":
        raise CardDeclinedError(f"the card of {order['customer']['name']} has expired")
    logger.info("Charged %.2f EUR, at %.2f each", euros, each)
