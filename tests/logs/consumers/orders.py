"""The work that the Python consumers do. It fails in a real library for three of the products."""

import http.client
import json
import socket
import time

import pydantic
import requests
import sqlalchemy

# Bound and never listening, so that a connection to it is refused.
CLOSED = socket.socket()
CLOSED.bind(("127.0.0.1", 0))
PORT = CLOSED.getsockname()[1]
DATABASE = sqlalchemy.create_engine("sqlite://")


class Payment(pydantic.BaseModel):
    amount: int


class ShippingError(Exception):
    pass


def fulfil(body: str) -> None:
    order = json.loads(body)
    time.sleep(0.01)
    if order["sku"] == "anvil":
        Payment.model_validate({"sku": order["sku"]})
    if order["sku"] == "bolt":
        with DATABASE.connect() as connection:
            connection.exec_driver_sql("SELECT total FROM invoices")
    if order["sku"] == "chain":
        try:
            http.client.HTTPConnection("127.0.0.1", PORT).connect()
        except OSError as error:
            raise ShippingError("the carrier is not available") from error


def fulfil_with_requests(body: str) -> None:
    if json.loads(body)["sku"] == "chain":
        requests.post(f"http://127.0.0.1:{PORT}/shipments", timeout=1)
    fulfil(body)
