"""Modelled logs of Lambda functions."""

import json
from collections.abc import Iterator
from dataclasses import replace

from .modelling import (
    DOTNET,
    JAVA,
    RUBY,
    RUBY_FRAME,
    Errors,
    dotnet_trace,
    function,
    java_trace,
    nothing,
)
from .platform_lines import TIME, around
from .recording import (
    BATCHES,
    HEALTHY,
    NEIGHBOURS,
    Consumer,
    Event,
    Message,
    Style,
)


def java_runtime(message: Message, _: str) -> list[str]:
    wrapper = "java.lang.RuntimeException"
    return [f"not fulfilled: {wrapper}\n{java_trace(message, f'{wrapper}: not fulfilled')}\n"]


def java_runtime_json(message: Message, request_id: str) -> list[str]:
    text = java_runtime(message, request_id)[0]
    fields = {"timestamp": TIME, "message": text, "level": "ERROR", "AWSRequestId": request_id}
    return [json.dumps(fields)]


def powertools_java(message: Message, _: str) -> list[str]:
    prefix = "[main] ERROR software.amazon.lambda.powertools.batch.handler.SqsBatchMessageHandler -"
    return [
        f"{prefix} Error while processing message with messageId {message.id}: "
        f"{JAVA.of(message)[1]}, adding it to batch item failures",
        f"{prefix} Error was",
        *java_trace(message).split("\n"),
    ]


def powertools_dotnet(batch: list[Message], request_id: str) -> list[Event]:
    if batch[0].sku == HEALTHY:
        return around([], request_id, "text", "returned")
    space = "AWS.Lambda.Powertools.BatchProcessing.Exceptions"
    notes = [
        f"Failed processing record: '{it.id}'. See inner exception for details." for it in batch
    ]
    first, *rest = (
        dotnet_trace(it, f"{space}.RecordProcessingException: {note}")
        for it, note in zip(batch, notes, strict=True)
    )
    text = (
        f"{TIME}\t{request_id}\tfail\t{space}.BatchProcessingException: Entire batch of "
        f"'{len(batch)}' record(s) failed processing. ({') ('.join(notes)})\n ---> {first}"
    )
    text += "".join(f"\n ---> (Inner Exception #{n}) {it}<---\n" for n, it in enumerate(rest, 1))
    return around([(15, text)], request_id, "text", "returned")


def go_runtime(message: Message, _: str) -> list[str]:
    error = {"errorMessage": JAVA.of(message)[1], "errorType": "errorString"}
    return [f"2026/01/01 00:00:00 {json.dumps(error)}"]


def ruby_runtime(message: Message, _: str) -> list[str]:
    kind, text = RUBY.of(message)
    error = {"errorMessage": text, "errorType": f"Function<{kind}>", "stackTrace": [RUBY_FRAME]}
    return ["Error raised from handler method", json.dumps(error, indent=2)]


def functions() -> Iterator[tuple[Style, Consumer]]:
    def style(name: str, source: str, causes: tuple[str, str, str]) -> Style:
        return Style(name, f"modelled on {source}", causes, BATCHES, mates=("bystander", "none"))

    def plain(message: Message, _: str) -> list[str]:
        return [f"Processing message {message.id}"]

    java = style("lambda-java-text", "aws-lambda-java-libs", JAVA.causes())
    yield java, function(plain, java_runtime)
    yield replace(java, name="lambda-java-json"), function(plain, java_runtime_json, "json")
    caught = style("powertools-java", "powertools-lambda-java", JAVA.causes())
    caught = replace(caught, batches=NEIGHBOURS, mates=None)
    yield caught, function(nothing, powertools_java, stops=False)
    yield (
        style("lambda-dotnet", "aws-lambda-dotnet", DOTNET.causes()),
        function(
            lambda it, request: [f"{TIME}\t{request}\tinfo\tProcessing message {it.id}"],
            lambda it, request: [f"{TIME}\t{request}\tfail\t{dotnet_trace(it)}"],
        ),
    )
    whole = style("powertools-dotnet", "powertools-lambda-dotnet", DOTNET.causes())
    yield replace(whole, batches=[[HEALTHY], ["anvil", "bolt"], ["chain"]]), powertools_dotnet
    yield style("lambda-go", "aws-lambda-go", Errors.texts), function(plain, go_runtime)
    yield (
        style("lambda-ruby", "aws-lambda-ruby-runtime-interface-client", RUBY.causes()),
        function(plain, ruby_runtime),
    )
    span = 'Lambda runtime invoke{{requestId="{}" xrayTraceId="Root=1-6955b900-0"}}:'
    yield (
        style("lambda-rust", "aws-lambda-rust-runtime", Errors.texts),
        function(
            lambda it, request: [f"INFO {span.format(request)} processing message_id={it.id}"],
            lambda it, request: [f'ERROR {span.format(request)} "{JAVA.of(it)[1]}"'],
        ),
    )
