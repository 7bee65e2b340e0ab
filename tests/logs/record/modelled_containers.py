"""Modelled logs of workers in containers."""

from collections.abc import Iterator
from dataclasses import replace

from .hosts import firelens
from .modelling import (
    DOTNET,
    JAVA,
    PHP,
    RUBY,
    RUBY_FRAME,
    Errors,
    dotnet_trace,
    java_trace,
    nothing,
    threads,
)
from .platform_lines import TIME
from .recording import BATCHES, HEALTHY, NEIGHBOURS, SINGLES, Consumer, Event, Message, Style


def spring(thread: str, level: str, text: str) -> str:
    return f"{TIME} {level:>5} 1 --- [orders] [ntContainer#0-{thread}] i.a.c.s.l.s.Sink   : {text}"


def spring_trace(message: Message) -> str:
    listener = "io.awspring.cloud.sqs.listener"
    adapter = f"{listener}.AsyncAdapterBlockingExecutionFailedException: Error executing action"
    failed = f"{listener}.ListenerExecutionFailedException: Listener failed to process messages"
    return java_trace(
        message, f"java.util.concurrent.CompletionException: {adapter}", adapter, failed
    )


def spring_batch(batch: list[Message], _: str) -> list[Event]:
    line = spring("1", "ERROR", f"Error processing message {'; '.join(it.id for it in batch)}.")
    entries = [f"{line}\n{spring_trace(it)}" for it in batch if it.sku != HEALTHY]
    return [(15, text) for entry in entries for text in entry.split("\n")]


def shoryuken(message: Message, thread: str) -> list[str]:
    prefix = f"{TIME} 1 TID-ow{thread}"
    return [
        f"{prefix} OrderWorker/orders/{message.id} INFO: failed in: 14.2 ms",
        f"{prefix} ERROR: Processor failed: {RUBY.of(message)[1]}",
        f"{prefix} ERROR: {RUBY_FRAME}\n{RUBY_FRAME}",
    ]


def active_job(message: Message, _: str) -> list[str]:
    kind, text = RUBY.of(message)
    return [
        f"E, [{TIME[:-1]} #1] ERROR -- : [ActiveJob] [OrderJob] [{message.job_id}] "
        f"Error performing OrderJob (Job ID: {message.job_id}) from Sqs(orders) in 14.2ms: "
        f"{kind} ({text}):\n{RUBY_FRAME}",
        f"I, [{TIME[:-1]} #1]  INFO -- : Error processing job {message.job_id}[OrderJob]: {text}",
    ]


def laravel(message: Message, _: str) -> list[str]:
    kind, text = PHP.of(message)
    escaped = kind.replace("\\", "\\\\")
    return [
        f'[2026-01-01 00:00:00] production.ERROR: {text} {{"exception":"[object] '
        f"({escaped}(code: 0): {text} at /app/Jobs/Order.php:42)\n"
        f'[stacktrace]\n#0 /app/artisan(37): handle()\n"}}'
    ]


def containers() -> Iterator[tuple[Style, Consumer]]:
    def style(name: str, source: str, causes: tuple[str, str, str]) -> Style:
        return Style(name, f"modelled on {source}", causes, NEIGHBOURS)

    def spring_error(it: Message, thread: str) -> list[str]:
        return [
            f"{spring(thread, 'ERROR', f'Error processing message {it.id}.')}\n{spring_trace(it)}"
        ]

    def spring_start(it: Message, thread: str) -> list[str]:
        return [spring(thread, "INFO", f"Fulfilling order {it.order_id}")]

    single = style("spring", "Spring Cloud AWS 3", JAVA.causes())
    yield single, threads(spring_start, spring_error)
    yield replace(single, name="firelens-spring"), threads(spring_start, spring_error, firelens)
    batches = [[*batch, HEALTHY] for batch in BATCHES]
    listed = replace(single, name="spring-batch", batches=batches, role="in_batch")
    yield replace(listed, mates=("in_batch", "in_batch")), spring_batch
    yield (
        style("shoryuken", "Shoryuken", Errors.texts),
        threads(
            lambda it, n: [
                f"{TIME} 1 TID-ow{n} OrderWorker/orders/{it.id} INFO: started at {TIME}"
            ],
            shoryuken,
        ),
    )
    jobs = replace(style("active-job", "aws-activejob-sqs", RUBY.causes()), logs_job_id=True)
    yield jobs, threads(nothing, active_job)
    yield (
        replace(style("laravel", "Laravel 8", PHP.causes()), batches=SINGLES),
        threads(
            lambda it, _: [f"[2026-01-01 00:00:00][{it.id}] Processing: App\\Jobs\\Order"], laravel
        ),
    )
    for name, source, line in [
        ("masstransit", "MassTransit", "R-FAULT amazonsqs://us-east-1/orders {} Orders.Placed"),
        ("nservicebus", "NServiceBus", "Moving message '{}' to the error queue 'error':"),
        ("aws-messaging", "AWS.Messaging", "An exception occurred while handling message ID {}."),
    ]:
        yield (
            replace(style(name, source, DOTNET.causes()), logs_job_id=True),
            dotnet_console(source, line),
        )
    yield (
        style("go-slog", "Go's log/slog", Errors.texts),
        threads(
            lambda it, _: [f"time={TIME} level=INFO msg=received message_id={it.id}"],
            lambda it, _: [
                f'time={TIME} level=ERROR msg=failed message_id={it.id} err="{JAVA.of(it)[1]}"'
            ],
        ),
    )


def dotnet_console(category: str, line: str) -> Consumer:
    def failed(message: Message, _: str) -> list[str]:
        entry = f"fail: {category}[0]\n{line.format(message.job_id)}\n{dotnet_trace(message)}"
        return [entry.replace("\n", "\n      ")]

    return threads(lambda it, _: [f"info: Orders.Handler[0]\n      Handling {it.sku}"], failed)
