"""Saves a world as files, and restores it from them."""

import contextlib
import copy
import dataclasses
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from harness.paths import ROOT, binary
from harness.released.shift import shift_json, shift_object, shift_text
from harness.released.story import Story
from harness.released.world import BUCKET, DLQS, Build, World, empty_world
from harness.stand_ins.base import Issue

FOLDER = ROOT / "tests" / "released" / "v1"
FILES = ("world", "truth", "letters", "incidents")
# Long enough for the abandoned lease and every hourly limit to have ended.
YOUNGEST = timedelta(hours=2)


@dataclass
class Recording:
    objects: dict[str, bytes]
    # The queues with their messages, the tracker's issues and the chat's messages.
    world: dict[str, Any]
    # What really became of each letter; see `Story`.
    truth: dict[str, Any]
    # What the released `dlo letters` and `dlo incidents --all --json` printed.
    letters: list[dict[str, Any]]
    incidents: list[dict[str, Any]]

    @classmethod
    def of(cls, story: Story) -> Self:
        """Empties the queues, since SQS has no other way to show all that is in them."""
        world = story.world
        queues = {
            name: queue | {"letters": world.consume(name) if name in DLQS else []}
            for name, queue in story.queues.items()
        }
        return cls(
            objects=world.objects(),
            world={
                "recorded_at": datetime.now(UTC).isoformat(),
                "queues": queues,
                "issues": [dataclasses.asdict(issue) for issue in world.github.issues],
                "chat": world.slack.messages,
            },
            truth={
                "statuses": story.statuses,
                "uncommitted": story.uncommitted,
                "only_in_journal": story.only_in_journal,
            },
            letters=world.letters(),
            incidents=world.incidents(),
        )

    def save(self) -> None:
        shutil.rmtree(FOLDER / "bucket", ignore_errors=True)
        for key, content in self.objects.items():
            path = FOLDER / "bucket" / key
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        for name in FILES:
            save_json(name, getattr(self, name))

    @classmethod
    def load(cls, days: int | None = None) -> Self:
        """Moved by `days`, or else by as many as make it about a day old or less."""
        if days is None:
            recorded_at = datetime.fromisoformat(load_json("world")["recorded_at"])
            days = (datetime.now(UTC) - YOUNGEST - recorded_at).days
        objects = {}
        for path in sorted((FOLDER / "bucket").rglob("*.json*")):
            key = path.relative_to(FOLDER / "bucket").as_posix()
            objects[shift_text(key, days)] = shift_object(key, path.read_bytes(), days)
        return cls(objects, **{name: shift_json(load_json(name), days) for name in FILES})

    def only(self, dlq: str) -> Self:
        """As if no other queue had ever had a letter."""
        objects = {key: it for key, it in self.objects.items() if f"/queue={dlq}/" in key}
        queues = {
            name: queue if name == dlq else queue | {"letters": []}
            for name, queue in self.world["queues"].items()
        }
        return dataclasses.replace(
            self,
            objects=objects,
            world=self.world | {"queues": queues},
            letters=[it for it in self.letters if it["queue_arn"].endswith(f":{dlq}")],
            incidents=[it for it in self.incidents if it["queue_arn"].endswith(f":{dlq}")],
        )

    def upload(self, world: World) -> None:
        for key, content in self.objects.items():
            world.aws.client("s3").put_object(Bucket=BUCKET, Key=key, Body=content)

    @contextlib.contextmanager
    def restored(self, build: Build = binary) -> Iterator[World]:
        with empty_world(build) as world:
            self.upload(world)
            for name, queue in self.world["queues"].items():
                world.create_queue(name, queue["attributes"], queue["tags"])
                world.aws.restore(name, queue["letters"])
            world.github.issues += map(_issue, self.world["issues"])
            world.slack.messages += self.world["chat"]
            yield world


def _issue(saved: dict[str, Any]) -> Issue:
    fields = copy.deepcopy(saved)
    for name in ("created_at", "closed_at"):
        fields[name] = saved[name] and datetime.fromisoformat(saved[name])
    return Issue(**fields)


def save_json(name: str, value: object) -> None:
    text = json.dumps(value, indent=1, ensure_ascii=False, default=datetime.isoformat)
    (FOLDER / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def load_json(name: str) -> Any:
    return json.loads((FOLDER / f"{name}.json").read_bytes())
