"""The messages that every consumer is sent, and the file that its log is kept in."""

import json
import random
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LOGS = Path(__file__).parent.parent
FIRST_RECEIVE_MS = 1_767_225_600_000
BATCH_INTERVAL_MS = 4_000
VISIBILITY_TIMEOUT_SECONDS = 30
MAX_RECEIVE_COUNT = 2
# A consumer fails in a different way for each of the first three, and handles the last.
FAULTS = ("anvil", "bolt", "chain")
HEALTHY = "rope"

BATCHES = [[HEALTHY, "anvil", HEALTHY], ["bolt"], [HEALTHY, HEALTHY], [HEALTHY, "chain"]]
SINGLES = [[HEALTHY], ["anvil"], [HEALTHY], ["bolt"], ["chain"], [HEALTHY]]
NEIGHBOURS = [[HEALTHY, "anvil", "bolt"], [HEALTHY, HEALTHY], ["chain", HEALTHY]]


@dataclass(frozen=True)
class Message:
    id: str
    job_id: str
    order_id: str
    sku: str

    @property
    def body(self) -> str:
        return json.dumps({"id": self.job_id, "orderId": self.order_id, "sku": self.sku})


# Milliseconds since the batch was received, and the text of one event.
Event = tuple[int, str]
# Handles a batch, given an id for the invocation.
Consumer = Callable[[list[Message], str], list[Event]]


@dataclass(frozen=True)
class Style:
    name: str
    made_by: str
    causes: tuple[str, str, str]
    batches: list[list[str]]
    # The role of a message that fails.
    role: str = "own"
    # The roles of the healthy ones before and after it, if they are dead-lettered with it.
    mates: tuple[str, str] | None = None
    tie: str = "id"
    logs_job_id: bool = False


def record(style: Style, consumer: Consumer) -> None:
    """Each batch runs for real, and its events are then moved to when SQS would deliver it."""
    seeded = random.Random(style.name)

    def new_id() -> str:
        return str(uuid.UUID(int=seeded.getrandbits(128), version=4))

    batches = [[Message(new_id(), new_id(), new_id(), sku) for sku in it] for it in style.batches]
    letters: list[dict[str, object]] = []
    events: list[dict[str, object]] = []
    for attempt in range(MAX_RECEIVE_COUNT):
        for index, batch in enumerate(batches):
            at = FIRST_RECEIVE_MS + index * BATCH_INTERVAL_MS
            expected = expectations(style, batch)
            if attempt == 0:
                letters += [letter(style, it, at, expect) for it, expect in expected.items()]
            else:
                at += VISIBILITY_TIMEOUT_SECONDS * 1000
                batch = [
                    it if it in expected else Message(new_id(), new_id(), new_id(), HEALTHY)
                    for it in batch
                ]
            for offset, text in consumer(batch, new_id()):
                events.append({"at": at + 20 + offset, "stream": style.name, "text": text})
    write(style, letters, events)


def expectations(style: Style, batch: list[Message]) -> dict[Message, dict[str, str]]:
    failing = [index for index, message in enumerate(batch) if message.sku != HEALTHY]
    expected = {}
    for index, message in enumerate(batch):
        if index in failing:
            role, sku = style.role, message.sku
        elif failing and style.mates:
            role, sku = style.mates[index > failing[0]], batch[failing[0]].sku
        else:
            continue
        cause = "" if role == "none" else style.causes[FAULTS.index(sku)]
        expected[message] = {"role": role, "tie": style.tie, "cause": cause}
    return expected


def letter(style: Style, message: Message, at: int, expect: dict[str, str]) -> dict[str, object]:
    ids = {"message_id": message.id} | ({"job_id": message.job_id} if style.logs_job_id else {})
    return {**ids, "body": message.body, "first_received_at": at, "expect": expect}


def write(style: Style, letters: list[dict[str, object]], events: list[dict[str, object]]) -> None:
    def lines(items: list[dict[str, object]]) -> str:
        return ",\n".join(json.dumps(item) for item in items)

    (LOGS / f"{style.name}.json").write_text(
        f'{{"made_by": {json.dumps(style.made_by)},\n'
        f'"visibility_timeout_seconds": {VISIBILITY_TIMEOUT_SECONDS},\n'
        f'"max_receive_count": {MAX_RECEIVE_COUNT},\n'
        f'"letters": [\n{lines(letters)}\n],\n"events": [\n{lines(events)}\n]}}\n'
    )
