import argparse
import contextlib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from demo import show
from harness import lambda_consumer, local_aws, orders, stack
from harness.paths import binary
from harness.serving import wait_for
from harness.stand_ins import GitHub, Slack

CAUSES = 3


def dlo(shop: stack.Stack, *arguments: str) -> "subprocess.Popen[str]":
    environment = shop.aws.environment | {"DLO_BUCKET": shop.outputs["BucketName"]}
    return subprocess.Popen(
        [binary("dlo"), *arguments],
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def fix_and_redrive(shop: stack.Stack, github: GitHub, cleanup: contextlib.ExitStack) -> None:
    table = dlo(shop, "incidents").communicate()[0]
    show.panel("$ dlo incidents", table.rstrip())
    incident = table.splitlines()[1].split()[0]

    show.step("Fixing the consumer for orders in Swiss francs, and redriving that incident")
    lambda_consumer.set_rates(shop, EUR=1, CHF=1.07)
    arguments = ["redrive", "orders-dlq", "--incident", incident, "--canary-wait", "3s", "--yes"]
    redrive = dlo(shop, *arguments)
    cleanup.callback(redrive.kill)
    show.panel(f"$ dlo {' '.join(arguments)}", redrive.communicate()[0].rstrip())
    show.note(f"{lambda_consumer.wait_until_idle(shop)} letters of the other two causes are left.")
    ticket = wait_for(
        "the ticket's comment", lambda: next((it for it in github.issues if it.comments), None)
    )
    show.panel(f"GitHub #{ticket.number}: a new comment", ticket.comments[0])


def start_build(command: str, cleanup: contextlib.ExitStack) -> "subprocess.Popen[bytes]":
    """At a low priority, so that it takes only the time in which the demo waits."""
    # In a process group of its own, so that its compilers are stopped with it.
    build = subprocess.Popen(["nice", *shlex.split(command)], process_group=0)
    cleanup.callback(stop_build, build)
    return build


def stop_build(build: "subprocess.Popen[bytes]") -> None:
    if build.poll() is None:
        os.killpg(build.pid, signal.SIGTERM)
        build.wait()


def wait_for_build(build: "subprocess.Popen[bytes]") -> None:
    if build.poll() is None:
        show.step("Waiting for `dlo` to compile, which takes about a minute the first time")
    if build.wait() != 0:
        raise SystemExit("`dlo` did not compile; the errors are above")


def run(cleanup: contextlib.ExitStack, stay: bool, build_dlo: str | None) -> None:
    build = start_build(build_dlo, cleanup) if build_dlo else None
    show.step("Starting MiniStack and stand-ins for GitHub and Slack, all on 127.0.0.1")
    home = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="dlo-demo-")))
    aws = cleanup.enter_context(local_aws.start(home))
    github, slack = cleanup.enter_context(GitHub()), cleanup.enter_context(Slack())

    show.step("Deploying template.yaml with `sam deploy`")
    parameters = orders.integrations(aws, "orders", github, slack)
    parameters["LogGroups"] = lambda_consumer.LOG_GROUPS
    shop = stack.deploy(aws, "orders", parameters | {"MaxReceiveCount": "2"})

    show.step("Sending orders that all look alike to demo/consumer.py, a plain Lambda handler")
    lambda_consumer.deploy(shop)
    sent = [*map(lambda_consumer.order, range(20)), *lambda_consumer.bad_orders()]
    orders.send(shop, sent)
    dead = lambda_consumer.wait_until_idle(shop)
    show.note(f"It processed {len(sent) - dead}, and SQS dead-lettered {dead}. None says why.")

    show.step("Firing the depth alarm with SetAlarmState, because MiniStack has no SQS metrics")
    shop.set_alarm("ALARM")
    wait_for("the alarm and each incident to reach chat", lambda: len(slack.messages) > CAUSES)
    show.archive(shop)
    show.tickets(github)
    show.chat(slack.texts())

    if build:
        wait_for_build(build)
    if stay:
        variables = orders.variables(shop.outputs["BucketName"], github, slack)
        show.invitation(aws.environment | variables)
        signal.pause()
    fix_and_redrive(shop, github, cleanup)


def main() -> int:
    parser = argparse.ArgumentParser(prog="demo")
    parser.add_argument("--stay", action="store_true", help="leave the stack up until Ctrl-C")
    parser.add_argument("--build-dlo", metavar="COMMAND", help="build `dlo` meanwhile, with this")
    options = parser.parse_args()
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        with contextlib.ExitStack() as cleanup:
            run(cleanup, options.stay, options.build_dlo)
    except KeyboardInterrupt:
        show.step("Stopped, and cleaned up")
        return 0 if options.stay else 130
    show.step("Done, and cleaned up")
    return 0


sys.exit(main())
