"""A worker in a container. Its argument says how it runs and logs."""

import json
import logging
import sys
from concurrent.futures import ThreadPoolExecutor

from celery import Celery
from celery.app.trace import build_tracer
from orders import fulfil

Record = dict[str, str]

log = logging.getLogger("orders.worker")
app = Celery("orders", broker="memory://")
task = app.task(name="orders.fulfil")(fulfil)


def in_loop(record: Record) -> None:
    log.info("processing messageId=%s", record["messageId"])
    try:
        fulfil(record["body"])
    except Exception:
        log.exception("processing failed")


def by_order(record: Record) -> None:
    try:
        fulfil(record["body"])
        log.info("shipped")
    except Exception:
        log.exception("could not ship order %s", json.loads(record["body"])["orderId"])


def as_task(record: Record) -> None:
    task_id = json.loads(record["body"])["id"]
    build_tracer(task.name, task, app=app)(task_id, [record["body"]], {}, {"id": task_id})


mode = sys.argv[1]
if mode == "celery":
    app.log.setup(loglevel=logging.INFO)
else:
    thread = "[%(threadName)s] " if mode == "threads" else ""
    layout = f"%(asctime)s %(levelname)s {thread}%(name)s: %(message)s"
    logging.basicConfig(level=logging.INFO, format=layout)
handle = {"orders": by_order, "celery": as_task}.get(mode, in_loop)
with ThreadPoolExecutor(3) as pool:
    print("READY")
    for line in sys.stdin:
        records = json.loads(line)["Records"]
        list(pool.map(handle, records) if mode == "threads" else map(handle, records))
        print("READY")
