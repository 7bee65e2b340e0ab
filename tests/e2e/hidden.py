"""One customer's order, in each encoding that hides it from a plain search."""

import base64
import gzip
import json

NAME = "Zoë Quillfeather"


def encoded(data):
    return base64.b64encode(data).decode()


def celery(arguments):
    return {
        "body": encoded(json.dumps([arguments, {}, {}]).encode()),
        "content-type": "application/json",
        "headers": {"task": "shop.charge", "id": "5d1f"},
        "properties": {"body_encoding": "base64"},
    }


def hidden_orders(name=NAME):
    order = {"type": "OrderPlaced", "customer": name}
    notification = {"Type": "Notification", "TopicArn": "arn:aws:sns:us-east-1:1:orders"}
    return [
        # Python's JSON writes `\\u00eb`.
        json.dumps(order),
        json.dumps(notification | {"Message": json.dumps(order)}),
        encoded(json.dumps(celery([name])).encode()),
        encoded(gzip.compress(json.dumps(order).encode())),
    ]


# Neither text nor gzip, as an encrypted payload would be.
SEALED = encoded(bytes(range(128, 250)))
