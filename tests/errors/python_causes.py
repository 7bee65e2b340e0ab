"""Ways for Python code to fail on an order. Each is one cause, and may spoil the order first."""

import base64
import dataclasses
import datetime
import decimal
import enum
import ipaddress
import json
import sqlite3
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import botocore.session
import httpx
import jsonschema
import psycopg
import pydantic
import requests
import sqlalchemy
import urllib3
from botocore.config import Config

from errors.orders import RANDOM, Order, junk, word
from errors.servers import closed_port

Causes = dict[str, Callable[[Order], object]]
Plan = enum.Enum("Plan", ["FREE", "PAID"])
TABLES = """
    create table customers (name text primary key);
    create table orders (
        id text primary key, customer text references customers, total int check (total >= 0),
        currency varchar(3) not null default 'EUR', note text
    );
"""


class Checked(pydantic.BaseModel):
    id: str
    total: float
    currency: Literal["EUR", "USD", "JPY"]


@dataclasses.dataclass
class Shipment:
    name: str
    note: str


def without(order: Order, field: str) -> Order:
    del order[field]
    return order


def spoilt(order: Order, field: str) -> Order:
    junk(order, field)
    return order


def name(order: Order) -> str:
    return str(order["customer"]["name"])


def fail(error: Exception) -> None:
    raise error


def standard_library() -> Causes:
    nothing: Any = None
    return {
        "key-currency": lambda o: without(o, "currency")["currency"],
        "key-total": lambda o: without(o, "total")["total"],
        "key-note": lambda o: without(o, "note")["note"],
        "key-looked-up": lambda o: dict[str, int]()[o["customer"]["login"]],
        "int": lambda o: int(junk(o, "total")),
        "float": lambda o: float(junk(o, "total")),
        "decimal": lambda o: decimal.Decimal(junk(o, "total")),
        "iso-date": lambda o: datetime.date.fromisoformat(junk(o, "due")),
        "strptime": lambda o: datetime.datetime.strptime(junk(o, "due"), "%Y-%m-%d"),
        "uuid": lambda o: uuid.UUID(o["id"]),
        "ip-address": lambda o: ipaddress.ip_address(junk(o, "ip")),
        "enum": lambda o: Plan(junk(o, "plan")),
        "none-get": lambda o: nothing.get(o["id"]),
        "none-strip": lambda o: nothing.strip(),
        "none-index": lambda o: nothing[0],
        "add-none": lambda o: o["total"] + nothing,
        "concatenate": lambda o: o["note"] + len(o),
        "divide": lambda o: o["total"] / 0,
        "base64": lambda o: base64.b64decode("A" * (4 * len(name(o)) + 1)),
        "ascii": lambda o: f"{name(o)}{RANDOM.choice(['é', '€', 'ßü'])}".encode("ascii"),
        "no-file": lambda o: Path(f"invoices/{name(o)}/{o['id']}.pdf").read_text(),
        "list-index": lambda o: list[str]().index(name(o)),
    }


def application() -> Causes:
    """A consumer's own messages. `word()` stands for data from elsewhere than the letter."""
    return {
        "no-account": lambda o: fail(LookupError(f"no account for {name(o)}")),
        "no-address": lambda o: fail(LookupError(f"no address for {name(o)}")),
        "locked-by": lambda o: fail(RuntimeError(f"order {o['id']} is locked by {word()}")),
        "two-words": lambda o: fail(RuntimeError(f"cannot move stock from {word()} to {word()}")),
        "json-dump": lambda o: fail(ValueError(f"order failed, not found: {json.dumps(o)}")),
        "cut-dump": lambda o: fail(ValueError(f"cannot price {str(o)[:70]}")),
        "repr": lambda o: fail(ValueError(f"no carrier, payload={Shipment(name(o), word())}")),
        "upper-case": lambda o: fail(PermissionError(f"{name(o).upper()} is on the deny list")),
        "stock-zh": lambda o: fail(ValueError(f"订单{o['id']}的库存不足")),
        "balance-zh": lambda o: fail(ValueError(f"用户{name(o)}的余额不足")),
        "host": lambda o: fail(OSError(f"replica {word()}.db.example.com is read-only")),
        "device": lambda o: fail(OSError(f"scanner {RANDOM.randbytes(6).hex(':')} is offline")),
    }


def validators() -> Causes:
    def schema(order: Order, **rules: object) -> None:
        jsonschema.validate(order, rules)

    return {
        "pydantic-no-id": lambda o: Checked(**without(o, "id")),
        "pydantic-no-total": lambda o: Checked(**without(o, "total")),
        "pydantic-number": lambda o: Checked(**spoilt(o, "total")),
        "pydantic-literal": lambda o: Checked(**spoilt(o, "currency")),
        "jsonschema-no-sku": lambda o: schema(o, required=["sku"]),
        "jsonschema-no-total": lambda o: schema(without(o, "total"), required=["total"]),
        "jsonschema-type": lambda o: schema(o, properties={"note": {"type": "array"}}),
        "jsonschema-object": lambda o: schema(o, properties={"customer": {"type": "string"}}),
        "jsonschema-maximum": lambda o: schema(o, properties={"total": {"maximum": -1}}),
    }


def http_clients(server: str) -> Causes:
    session = requests.Session()
    session.trust_env = False
    client = httpx.Client(trust_env=False)

    def url(how: str, order: Order) -> str:
        return f"{server}/{how}/{order['id']}?name={quote(name(order))}"

    def refused(get: Callable[[str], object], order: Order) -> None:
        with closed_port() as port:
            get(f"http://127.0.0.1:{port}/customers/{quote(name(order))}")

    def charge(code: str, order: Order) -> None:
        reply = session.get(url(f"decline/{code}", order))
        raise RuntimeError(f"payments answered {reply.status_code}: {reply.text}")

    def aws(service: str, path: str) -> Any:
        return botocore.session.Session().create_client(
            service,
            region_name="eu-west-1",
            endpoint_url=f"{server}/{path}",
            aws_access_key_id="dummy",
            aws_secret_access_key="dummy",
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )

    failed_check = aws("dynamodb", "aws/ConditionalCheckFailedException")
    no_table = aws("dynamodb", "aws/ResourceNotFoundException")
    denied, no_key = aws("s3", "s3/AccessDenied"), aws("s3", "s3/NoSuchKey")
    return {
        "requests-404": lambda o: session.get(url("status/404", o)).raise_for_status(),
        "requests-500": lambda o: session.get(url("status/500", o)).raise_for_status(),
        "requests-503": lambda o: session.get(url("status/503", o)).raise_for_status(),
        "requests-refused": partial(refused, session.get),
        "requests-hung-up": lambda o: session.get(url("drop", o)),
        "requests-timeout": lambda o: session.get(url("slow", o), timeout=(5, 0.05)),
        "requests-not-json": lambda o: session.get(url("html", o)).json(),
        "urllib3-refused": partial(refused, partial(urllib3.request, "GET")),
        "httpx-401": lambda o: client.get(url("status/401", o)).raise_for_status(),
        "httpx-429": lambda o: client.get(url("status/429", o)).raise_for_status(),
        "httpx-refused": partial(refused, client.get),
        "reply-declined": partial(charge, "card_declined"),
        "reply-expired": partial(charge, "expired_card"),
        "boto-condition": lambda o: failed_check.put_item(TableName="orders", Item={}),
        "boto-no-table": lambda o: no_table.put_item(TableName="orders", Item={}),
        "boto-denied": lambda o: denied.get_object(Bucket="invoices", Key=o["id"]),
        "boto-no-key": lambda o: no_key.get_object(Bucket="invoices", Key=o["id"]),
        "boto-parameter": lambda o: no_table.put_item(TableName="orders", Item={"n": name(o)}),
    }


def databases(postgres_address: str) -> Causes:
    lite = sqlite3.connect(":memory:")
    lite.executescript(TABLES)
    postgres = psycopg.connect(postgres_address, autocommit=True)
    postgres.execute(TABLES)
    alchemy = sqlalchemy.create_engine("sqlite://", creator=lambda: lite).connect()

    def insert(order: Order, column: str, value: object) -> None:
        statement = f"insert into orders (id, {column}) values (%s, %s)"
        postgres.execute(statement, [order["id"], value])

    def twice(order: Order) -> None:
        insert(order, "note", order["note"])
        insert(order, "note", order["note"])

    def through_alchemy(column: str, value: object, order: Order) -> None:
        statement = f"insert into orders (id, note, {column}) values (?, ?, ?)"
        alchemy.exec_driver_sql(statement, (order["id"], name(order), value))

    return {
        "sqlite-no-table": lambda o: lite.execute("select * from refunds"),
        "sqlite-no-other-table": lambda o: lite.execute("select * from invoices"),
        "sqlite-no-column": lambda o: lite.execute("select sku from orders"),
        "psycopg-unique": twice,
        "psycopg-foreign-key": lambda o: insert(o, "customer", name(o)),
        "psycopg-null": lambda o: insert(o, "currency", None),
        "psycopg-check": lambda o: insert(o, "total", -RANDOM.randrange(1, 99)),
        "psycopg-integer": lambda o: insert(o, "total", junk(o, "total")),
        "psycopg-too-long": lambda o: insert(o, "currency", o["id"]),
        "psycopg-no-sku": lambda o: insert(o, "sku", 1),
        "psycopg-no-tax": lambda o: insert(o, "tax", 1),
        "sqlalchemy-null": partial(through_alchemy, "currency", None),
        "sqlalchemy-check": partial(through_alchemy, "total", -1),
    }
