"""The whole bill, worked out from what the real function did and from the template."""

import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from bench.measure import Result, cpu_seconds, dollars_for, stage
from bench.pages import BUCKET, swept_queues
from harness.fake import Fake
from harness.function import Function
from harness.paths import as_deployed
from harness.stack import template

# List prices in us-east-1, in dollars, with no free tier. Those of requests are in `measure`.
GB_SECOND = 0.0000133
INVOCATION = 0.2e-6
LOG_GB = 0.5
STORED_GB_MONTH = 0.023
METRIC_MONTH = 0.3
SECRET_MONTH = 0.4
RESOURCE_MONTH = {
    "AWS::CloudWatch::Alarm": ("alarms", 0.1),
    "AWS::CloudWatch::Dashboard": ("dashboard", 3.0),
    "AWS::KMS::Key": ("key and secrets", 1.0),
}
# An estimate of what Lambda's polling of one idle queue costs.
POLLING_MONTH = 0.26
# What Lambda itself logs for each invocation, an estimate.
PLATFORM_LOG_BYTES = 700

HOURS = 720
SWEEPS_PER_HOUR = 12
FULL_PASS = 120_000
MEGABYTES_PER_CORE = 1_769
# For a slower processor than the benchmark's, and for TLS, which the fake does not speak.
SLOWDOWN = 2.5
SIZES_MB = (256, 384, 512, 768, 1_024, 1_769)

TEMPLATE = template()
ARCHIVER = TEMPLATE["Resources"]["ArchiveFunction"]["Properties"]
MEMORY_MB: int = ARCHIVER["MemorySize"]

Charges = dict[str, float]


@dataclass
class Flood:
    result: Result
    charges: Charges


def lambda_seconds(seconds: float, cpu: float, megabytes: int) -> float:
    """The waiting stays as measured, and the computing is stretched by the share of a core."""
    return max(seconds - cpu, 0) + cpu * SLOWDOWN / min(megabytes / MEGABYTES_PER_CORE, 1)


def lambda_dollars(seconds: float, cpu: float, megabytes: int = MEMORY_MB) -> float:
    return lambda_seconds(seconds, cpu, megabytes) * megabytes / 1_024 * GB_SECOND


def show_sizes(kept: Result, drained: Result) -> int:
    """Returns the cheapest size at which a full pass fits in memory and a third of the timeout."""
    fitting = {}
    for size in SIZES_MB:
        seconds = lambda_seconds(kept.seconds, kept.cpu, size)
        dollars = lambda_dollars(drained.seconds, drained.cpu, size)
        if seconds <= ARCHIVER["Timeout"] / 3 and kept.megabytes < size:
            fitting[size] = dollars
        print(f"  {size:5} MB: a full pass {seconds:4.0f} s, a million letters ${dollars:.5f}")
    return min(fitting, key=lambda size: fitting[size], default=SIZES_MB[-1])


def sweep(function: Function, cloud: Fake, event: object) -> tuple[Result, Charges]:
    """One invocation, and what is charged for it alone."""
    pid, logged = function.process.pid, len(function.log())
    cpu, started = cpu_seconds(pid), time.perf_counter()
    cloud.take_requests()
    letters = sum(queue["new"] for queue in function.invoke(event, seconds=900)["queues"])
    seconds, cpu = time.perf_counter() - started, cpu_seconds(pid) - cpu
    result = Result(letters, seconds, cpu, 0, cloud.take_requests())
    log_bytes = len(function.log()) - logged + PLATFORM_LOG_BYTES
    return result, {
        "requests": dollars_for(result.requests),
        "Lambda": lambda_dollars(seconds, cpu) + INVOCATION,
        "logs": log_bytes / 1e9 * LOG_GB,
    }


def archiver(cloud: Fake, **variables: str) -> Function:
    usual = {"DLO_BUCKET": BUCKET, "DLO_STACK": "bench"}
    return Function(as_deployed("archive-to-s3"), cloud.environment | usual | variables)


def metrics_in(function: Function) -> int:
    return len(
        {
            (line.get("Queue"), metric["Name"])
            for line in function.metrics()
            for metric in line["_aws"]["CloudWatchMetrics"][0]["Metrics"]
        }
    )


def stored_dollars(cloud: Fake) -> float:
    return (
        sum(len(cloud.read(BUCKET, key)) for key in cloud.keys(BUCKET, "")) / 1e9 * STORED_GB_MONTH
    )


def quiet_month(queues: int, monitoring: str) -> Charges:
    """A stack with a tracker and chat, which watches empty queues by a pattern."""
    schedule = {"detail-type": "Scheduled Event"}
    with swept_queues(queues, letters=0) as cloud:
        cloud.set_faults(latency_ms=20)
        with archiver(cloud, DLO_QUEUES="queue-*", DLO_MONITORING=monitoring) as function:
            # The first of each hour also looks after the ledgers.
            (_, hourly), (_, usual) = (sweep(function, cloud, schedule) for _ in range(2))
            metrics = metrics_in(function)
        cloud.set_faults(latency_ms=0)
        charges = {
            item: HOURS * (hourly[item] + (SWEEPS_PER_HOUR - 1) * usual[item]) for item in usual
        }
        charges |= {"storage": stored_dollars(cloud), "metrics": metrics * METRIC_MONTH}
    parameters = {"Tracker": "github", "Chat": "slack", "CreateQueues": "false", "WatchQueues": "*"}
    return charges | standing_charges(parameters | {"Monitoring": monitoring})


def flood(letters: int) -> Flood:
    """What draining adds to a month, with a month of storage and an hour of its metrics."""
    with stage(letters, 20) as filled:
        cloud = filled.cloud
        assert isinstance(cloud, Fake)
        with archiver(cloud, DLO_QUEUES=filled.url, DLO_MODE="drain") as function:
            result, charges = sweep(function, cloud, {})
            metrics = metrics_in(function)
        if result.letters != letters:
            raise RuntimeError(f"{result.letters} letters were drained")
        cloud.set_faults(latency_ms=0)
        charges |= {"storage": stored_dollars(cloud), "metrics": metrics * METRIC_MONTH / HOURS}
        return Flood(result, charges)


def standing_charges(parameters: dict[str, str]) -> Charges:
    charges: Charges = defaultdict(float, {"key and secrets": 2 * SECRET_MONTH})
    for resource in TEMPLATE["Resources"].values():
        if "Condition" in resource and not evaluate(
            {"Condition": resource["Condition"]}, parameters
        ):
            continue
        if priced := RESOURCE_MONTH.get(resource["Type"]):
            charges[priced[0]] += priced[1]
        events = resource.get("Properties", {}).get("Events", {}).values()
        if resource["Type"].endswith("EventSourceMapping") or any(
            it["Type"] == "SQS" for it in events
        ):
            charges["polling"] += POLLING_MONTH
    return charges


def evaluate(expression: Any, parameters: dict[str, str]) -> Any:
    """A condition of the template, or a part of one."""
    if not isinstance(expression, dict):
        return expression
    ((name, operand),) = expression.items()
    if name == "Condition":
        return evaluate(TEMPLATE["Conditions"][operand], parameters)
    if name == "Ref":
        return parameters.get(operand, TEMPLATE["Parameters"][operand]["Default"])
    values = [evaluate(it, parameters) for it in operand]
    return {
        "Fn::Equals": values[0] == values[-1],
        "Fn::Not": not values[0],
        "Fn::Or": any(values),
        "Fn::And": all(values),
    }[name]


def show(bills: dict[str, Charges]) -> None:
    items = dict.fromkeys(item for charges in bills.values() for item in charges)
    print(f"  {'dollars':16}", *(f"{name:>16}" for name in bills))
    for item in items:
        print(f"  {item:16}", *(f"{charges.get(item, 0):16.3f}" for charges in bills.values()))
    print(f"  {'in all':16}", *(f"{sum(charges.values()):16.3f}" for charges in bills.values()))
