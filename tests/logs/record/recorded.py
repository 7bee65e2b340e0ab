"""The styles of log that come from running the real runtime or library."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from .hosts import Container, Function, Start, firelens
from .output import Output
from .platform_lines import Format
from .recording import BATCHES, NEIGHBOURS, SINGLES, Style

Recipe = tuple[Style, Callable[[], Function | Container]]

PLATFORM = "; Lambda's own lines are modelled"
CHANNEL = {"_LAMBDA_TELEMETRY_LOG_FD": "$CHANNEL"}
JSON = {**CHANNEL, "AWS_LAMBDA_LOG_FORMAT": "JSON", "AWS_LAMBDA_LOG_LEVEL": "INFO"}
# A handler that throws never gets to log the ids of the messages after that one.
THROWS = ("bystander", "none")

PYDANTIC = "amount Field required"
# Lambda's Python runtime prints only the outermost error of a chain.
PYTHON_THROWN = (PYDANTIC, "no such table: invoices", "Connection refused")
PYTHON = (PYDANTIC, "sqlite3.OperationalError: no such table", "ConnectionRefusedError")
NODE = ("TypeError: Cannot read properties of undefined", "SyntaxError", "ECONNREFUSED")
JAVA = ("java.lang.NumberFormatException", "java.net.ConnectException", "NullPointerException")
LIMITS = ("Sandbox.Timedout", "Runtime.OutOfMemory", "Runtime.ExitError")


def starter(tools: Path, command: list[str], env: dict[str, str], home: str) -> Start:
    return lambda more: Output(command, env | more, tools, home)


def python_functions(tools: Path) -> Iterator[Recipe]:
    def function(handler: str, env: dict[str, str], form: Format) -> Callable[[], Function]:
        command = [sys.executable, "-u", "-m", "awslambdaric", f"handlers.{handler}"]
        return partial(Function, starter(tools, command, env, "/var/task"), form)

    def style(name: str, causes: tuple[str, str, str], *more: str) -> Style:
        packages = ("awslambdaric", "pydantic", "sqlalchemy", *more)
        return Style(name, f"recorded: {versions(*packages)}{PLATFORM}", causes, BATCHES)

    def throwing(name: str) -> Style:
        return replace(style(name, PYTHON_THROWN, "requests"), mates=THROWS)

    yield throwing("lambda-python-text"), function("throws", CHANNEL, "text")
    yield throwing("lambda-python-json"), function("throws", JSON, "json")
    yield throwing("lambda-python-print"), function("prints", {}, "text")
    silent = replace(throwing("lambda-python-no-id"), batches=SINGLES, tie="time")
    yield silent, function("logs_no_id", CHANNEL, "text")
    listed = replace(throwing("lambda-python-batch"), role="in_batch", mates=("in_batch",) * 2)
    batches = [[*batch, "rope"] for batch in BATCHES]
    yield replace(listed, batches=batches), function("logs_event", CHANNEL, "text")
    caught = replace(style("lambda-python-caught", PYTHON), batches=NEIGHBOURS)
    yield caught, function("catches", CHANNEL, "text")
    tools_used = style("powertools-python-logger", PYTHON, "aws-lambda-powertools")
    yield replace(tools_used, batches=NEIGHBOURS), function("with_logger", CHANNEL, "text")
    whole = replace(tools_used, name="powertools-python-batch", batches=SINGLES, tie="time")
    yield whole, function("with_processor", CHANNEL, "text")
    forms: list[Format] = ["text", "old text", "json"]
    for form in forms:
        limits = style(f"lambda-limits-{form.replace(' ', '-')}", LIMITS)
        batches = [["rope", "anvil"], ["rope"], ["rope", "bolt"], ["chain"]]
        limits = replace(limits, batches=batches, mates=("own", "none"))
        yield limits, function("dies", JSON if form == "json" else CHANNEL, form)


def python_containers(tools: Path) -> Iterator[Recipe]:
    def start(mode: str) -> Start:
        return starter(tools, [sys.executable, "-u", "worker.py", mode], {}, "/app")

    made_by = f"recorded: {versions('pydantic', 'sqlalchemy')}, Python's logging and http.client"
    style = Style("container-python", made_by, PYTHON, NEIGHBOURS)
    yield style, partial(Container, start("loop"))
    routed = replace(style, name="firelens-python-threads", made_by=f"{made_by}; FireLens modelled")
    yield routed, partial(Container, start("threads"), firelens)
    by_order = replace(style, name="container-python-order-id", tie="payload_id")
    yield by_order, partial(Container, start("orders"))
    celery = replace(style, name="celery", made_by=f"{made_by}, {versions('celery')}'s tracer")
    yield replace(celery, logs_job_id=True), partial(Container, start("celery"))


def node(tools: Path) -> Iterator[Recipe]:
    def start(script: str, handler: str, env: dict[str, str], home: str) -> Start:
        env = {**env, "NODE_PATH": str(tools / "node_modules")}
        return starter(tools, ["node", script, handler], env, home)

    def function(handler: str, env: dict[str, str], form: Format) -> Callable[[], Function]:
        return partial(Function, start("runtime.cjs", handler, env, "/var/task"), form)

    def released(name: str) -> str:
        package = json.loads((tools / "node_modules" / name / "package.json").read_text())
        return f"{name} {package['version']}"

    def style(name: str, *packages: str) -> Style:
        used = ", ".join(released(it) for it in ("aws-lambda-ric", *packages))
        return Style(name, f"recorded: {used}, without its C++ client{PLATFORM}", NODE, BATCHES)

    yield replace(style("lambda-node-text"), mates=THROWS), function("throws", CHANNEL, "text")
    yield replace(style("lambda-node-json"), mates=THROWS), function("throws", JSON, "json")
    together = replace(style("lambda-node-promise-all"), role="in_batch", mates=("in_batch",) * 2)
    batches = [[*batch, "rope"] for batch in BATCHES]
    yield replace(together, batches=batches), function("together", CHANNEL, "text")
    caught = replace(style("lambda-node-caught"), batches=NEIGHBOURS)
    yield caught, function("catches", CHANNEL, "text")
    powertools = style("powertools-typescript-batch", "@aws-lambda-powertools/batch")
    yield replace(powertools, batches=SINGLES, tie="time"), function("processor", CHANNEL, "text")
    logger = style("powertools-typescript-logger", "@aws-lambda-powertools/logger")
    yield replace(logger, batches=NEIGHBOURS), function("logger", CHANNEL, "text")
    middy = style("middy", "@middy/sqs-partial-batch-failure")
    yield replace(middy, batches=NEIGHBOURS), function("middy", CHANNEL, "text")
    polled = Style("sqs-consumer", f"recorded: {released('sqs-consumer')}", NODE, NEIGHBOURS)
    yield polled, partial(Container, start("poller.cjs", "", {}, "/app"))


def java(tools: Path) -> Iterator[Recipe]:
    names = ("logback-classic", "logback-core", "slf4j-api")
    jars = ":".join(str(tools / "usr/share/java" / f"{name}.jar") for name in names)
    start = starter(tools, ["java", "-cp", f"{jars}:{tools}", "Worker"], {}, "/app")
    style = Style("container-logback", "recorded: OpenJDK 17, logback 1.2", JAVA, NEIGHBOURS)
    yield style, partial(Container, start)


def versions(*packages: str) -> str:
    return ", ".join(f"{name} {version(name)}" for name in packages)


def recipes(tools: Path) -> Iterator[Recipe]:
    for family in (python_functions, python_containers, node, java):
        yield from family(tools)
