"""What the modelled logs share. They are of runtimes and libraries that we cannot run."""

from collections.abc import Callable
from dataclasses import dataclass

from .platform_lines import Format, around
from .recording import FAULTS, HEALTHY, Consumer, Event, Message

# The events for one message, given the invocation's id or the thread's number.
Lines = Callable[[Message, str], list[str]]


@dataclass(frozen=True)
class Errors:
    """A type and a message for each fault."""

    types: tuple[str, str, str]
    texts = ("card declined", "relation invoices does not exist", "connection refused")

    def of(self, message: Message) -> tuple[str, str]:
        index = FAULTS.index(message.sku)
        return self.types[index], self.texts[index]

    def causes(self) -> tuple[str, str, str]:
        first, second, third = (f"{a}: {b}" for a, b in zip(self.types, self.texts, strict=True))
        return first, second, third


JAVA = Errors(("com.example.Declined", "org.postgresql.util.PSQLException", "java.io.IOException"))
DOTNET = Errors(("Orders.CardException", "Npgsql.PostgresException", "System.IO.IOException"))
RUBY = Errors(("Stripe::CardError", "PG::UndefinedTable", "Errno::ECONNREFUSED"))
PHP = Errors(("App\\CardException", "PDOException", "RuntimeException"))
JAVA_FRAME = "\tat com.example.Orders.fulfil(Orders.java:42)"
DOTNET_FRAME = "   at Orders.Handler.Fulfil(Order order) in /app/Handler.cs:line 42"
RUBY_FRAME = "/app/orders.rb:42:in 'fulfil'"


def function(started: Lines, failed: Lines, form: Format = "text", stops: bool = True) -> Consumer:
    def handle(batch: list[Message], request_id: str) -> list[Event]:
        events = []
        for index, message in enumerate(batch):
            events += [(20 * index + 1, text) for text in started(message, request_id)]
            if message.sku != HEALTHY:
                events += [(20 * index + 15, text) for text in failed(message, request_id)]
                if stops:
                    break
        return around(events, request_id, form, "returned")

    return handle


def threads(started: Lines, failed: Lines, wrap: Callable[[str], str] = str) -> Consumer:
    """Every message starts at once. The entries of the threads then take turns."""

    def handle(batch: list[Message], _: str) -> list[Event]:
        entries = [(1, text) for n, it in enumerate(batch) for text in started(it, str(n))]
        for thread, message in enumerate(batch):
            if message.sku != HEALTHY:
                entries += enumerate(failed(message, str(thread)), start=15)
        entries.sort(key=lambda entry: entry[0])
        return [(at, wrap(line)) for at, text in entries for line in text.split("\n")]

    return handle


def nothing(message: Message, _: str) -> list[str]:
    return []


def java_trace(message: Message, *wrappers: str) -> str:
    heads = [*wrappers, ": ".join(JAVA.of(message))]
    return "\nCaused by: ".join(f"{head}\n{JAVA_FRAME}\n\t... 7 more" for head in heads)


def dotnet_trace(message: Message, wrapper: str = "System.Exception: Not fulfilled") -> str:
    inner = f"{': '.join(DOTNET.of(message))}\n{DOTNET_FRAME}"
    return f"{wrapper}\n ---> {inner}\n   --- End of inner exception stack trace ---"
