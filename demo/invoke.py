"""Invokes each function through cargo-lambda's emulator, with the events in tests/events."""

import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

from demo import show
from harness import fake, orders
from harness.local_aws import LocalAws
from harness.paths import ROOT, binary, tool
from harness.serving import free_port, is_listening, wait_for
from harness.stand_ins import GitHub, Slack

EVENTS = [("archive-to-s3", "alarm"), ("open-ticket", "nudge"), ("alarm-to-chat", "nudge")]


def start(cleanup: contextlib.ExitStack, command: list[str], variables: dict[str, str]) -> None:
    process = cleanup.enter_context(subprocess.Popen(command, cwd=ROOT, env=variables))
    cleanup.callback(process.kill)


def fill_a_queue(aws: LocalAws) -> None:
    aws.client("s3").create_bucket(Bucket="archive")
    queue = aws.client("sqs").create_queue(QueueName="orders-dlq")["QueueUrl"]
    for number in range(3):
        letter = orders.good(number) | {"error": "KeyError: 'CHF'"}
        aws.client("sqs").send_message(QueueUrl=queue, MessageBody=json.dumps(letter))


def run(cleanup: contextlib.ExitStack) -> None:
    show.step("Starting stand-ins for SQS, S3, GitHub and Slack, and putting 3 letters in a queue")
    home = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="dlo-invoke-")))
    aws = cleanup.enter_context(fake.start(home))
    github, slack = cleanup.enter_context(GitHub()), cleanup.enter_context(Slack())
    fill_a_queue(aws)

    show.step("Starting `cargo lambda watch`, with the programs that `make build` has made")
    port = free_port()
    cargo_lambda = [str(tool("sam", "cargo-lambda")), "lambda"]
    address = ["--invoke-address", "127.0.0.1", "--invoke-port", str(port)]
    # It asks Cargo about the workspace.
    with_cargo = aws.environment | {name: os.environ[name] for name in ["PATH", "HOME"]}
    start(cleanup, [*cargo_lambda, "watch", "--only-lambda-apis", *address], with_cargo)
    wait_for("the emulator", lambda: is_listening(port))

    for function, event in EVENTS:
        runtime = {
            "AWS_LAMBDA_RUNTIME_API": f"http://127.0.0.1:{port}/.rt/{function}",
            "AWS_LAMBDA_FUNCTION_NAME": function,
            "AWS_LAMBDA_FUNCTION_VERSION": "1",
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "1024",
        }
        settings = orders.variables("archive", github, slack)
        start(cleanup, [str(binary(function))], aws.environment | settings | runtime)
        arguments = ["invoke", function, "--data-file", f"tests/events/{event}.json"]
        command = [*cargo_lambda, *arguments, *address]
        answer = subprocess.check_output(command, cwd=ROOT, env=with_cargo, text=True, timeout=60)
        show.panel(f"$ cargo lambda {' '.join(arguments)}", answer.strip())
    show.tickets(github)
    show.chat(slack.texts())


with contextlib.ExitStack() as stack:
    run(stack)
