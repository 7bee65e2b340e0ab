import gzip
import statistics
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from bench import billing, fauxqs, growth, pages
from bench.archive import CUSTOMER, archive_of
from bench.measure import Result, Stage, stage
from bench.racing import Contender, Setting, judge, median, once, race, take_turns
from harness.paths import as_deployed, binary

LETTERS = 100_000


def cpu(setting: Setting) -> Result:
    contenders: dict[str, Contender] = {
        "floor": partial(Stage.floor, workers=32),
        "archive-to-s3": Stage.ours,
    }
    floors, ours = take_turns(setting, contenders).values()
    for floor, run in zip(floors, ours, strict=True):
        judge("CPU over the floor's", run.cpu / floor.cpu, at_most=1.7)
    return median(ours)


def cost() -> None:
    ours = cpu(partial(stage, LETTERS))
    once("tuned boto3, 20,000 letters", partial(Stage.boto3, style="tuned", threads=8), 20_000)
    once("usual boto3, 5,000 letters", partial(Stage.boto3, style="usual", threads=1), 5_000)
    judge("requests for 1,000 letters", ours.requests_per_thousand, at_most=205)
    judge("dollars for a million letters", ours.dollars_per_million, at_most=0.11)


def throughput() -> None:
    ours: dict[str, Contender] = {"archive-to-s3": Stage.ours}
    floors: dict[str, Contender] = {
        f"floor, {count} workers": partial(Stage.floor, workers=count) for count in [128, 256, 512]
    }
    free = race(partial(stage, LETTERS, 20), ours | floors)
    best = max(free[name].rate for name in floors)
    judge("throughput over the floor's best", free["archive-to-s3"].rate / best, at_least=0.6)

    print("  with the fake answering 64 requests at a time:")
    contenders = ours | {"floor, 64 workers": partial(Stage.floor, workers=64)}
    held, floor = race(partial(stage, LETTERS, 20, requests_at_once=64), contenders).values()
    judge("throughput over the floor's, both held", held.rate / floor.rate, at_least=0.9)

    print("  the same with 80 ms, at which one thread has time to spare:")
    held, floor = race(partial(stage, LETTERS, 80, requests_at_once=64), contenders, 1).values()
    print(f"  throughput over the floor's: {held.rate / floor.rate:.2f}")


def scale() -> None:
    (small,) = race(partial(stage, LETTERS), {"100,000 letters": Stage.ours}).values()
    with stage(10 * LETTERS) as filled:
        large = filled.ours()
        print(f"  {'1,000,000 letters':28} {large}")
        letters = [binary("dlo", "release"), "letters", "--bucket", "archive"]
        search = filled.command(*letters, "--regex", "Order")
        print(f"  {'dlo letters, all matching':28} {search}")
        statuses = filled.command(*letters, "--status", "open")
        print(f"  {'dlo letters --status open':28} {statuses}")
    judge("time for ten times the letters", large.seconds / small.seconds, at_most=11)
    judge("megabytes for a million", large.megabytes, at_most=256)
    judge("memory for ten times the letters", large.megabytes / small.megabytes, at_most=1.2)
    judge("megabytes to search a million", search.megabytes, at_most=100)
    judge("megabytes for a million statuses", statuses.megabytes, at_most=100)


def modes() -> None:
    kept = once("keep", partial(Stage.ours, mode="keep"), LETTERS)
    large = once("2,000 of 1 MiB", Stage.ours, 2_000, bytes=1 << 20)
    once("one FIFO group of 5,000", Stage.ours, 5_000, group="g")
    judge("megabytes for 100,000 kept", kept.megabytes, at_most=192)
    judge("megabytes for letters of 1 MiB", large.megabytes, at_most=192)


def redrive() -> None:
    rate = 500
    with stage(LETTERS) as filled:
        filled.dlo_sweep()
        result = filled.dlo_redrive(filled.create_source(), rate)
    print(f"  {'100,000 from the archive':28} {result}")
    judge("requests to redrive 1,000", result.requests_per_thousand, at_most=110)
    judge("megabytes to redrive 100,000", result.megabytes, at_most=100)
    judge("percent off --rate, with the plan", abs(result.rate / rate - 1) * 100, at_most=5)


def archive() -> None:
    with archive_of(10 * LETTERS) as filled:
        by_id, text = filled.message_ids[4], "ord-4711-4"
        searches: dict[str, Contender] = {
            "zcat | grep": lambda _: filled.zcat_and_grep(text),
            "dlo trace, by text": lambda _: filled.dlo("trace", text),
            "dlo trace, in every letter": lambda _: filled.dlo("trace", "example.org"),
            "dlo trace, by id": lambda _: filled.dlo("trace", by_id),
            "dlo report": lambda _: filled.dlo("report"),
        }
        grep, trace, everywhere, *_ = race(lambda: nullcontext(filled.stage), searches).values()
        for_id, for_report = (
            filled.segments_read_by("trace", by_id),
            filled.segments_read_by("report"),
        )

        before = filled.segments()
        hers = {key for key, it in before.items() if CUSTOMER.encode() in gzip.decompress(it)}
        print(f"  {'dlo erase, 10 letters':28} {filled.dlo('erase', '--text', CUSTOMER, '--yes')}")
        rewritten = {key for key, content in filled.segments().items() if content != before[key]}
        print(f"  {len(hers)} of {len(before)} segments had them, and {len(rewritten)} changed")
    judge("segments read to trace an id", for_id, at_most=2)
    judge("megabytes to trace a text", max(trace.megabytes, everywhere.megabytes), at_most=100)
    judge("time to trace a text, over zcat and grep's", trace.seconds / grep.seconds, at_most=1)
    judge("segments read for a report", for_report, at_most=0)
    judge("segments wrongly rewritten or left", len(hers ^ rewritten), at_most=0)


def ui() -> None:
    with pages.swept_queues(200) as cloud:
        overview = pages.first_load(cloud, "/", "queue-199-dlq")
    print(f"  {'the overview of 200 queues':28} {overview}")
    with pages.one_incident(10 * LETTERS) as (cloud, id):
        incident = pages.first_load(cloud, f"/queues/default/dlq/incidents/{id}", 'class="preview"')
        letters = pages.first_load(cloud, f"/queues/default/dlq/letters?incident={id}", "Older")
    print(f"  {'an incident of a million':28} {incident}")
    print(f"  {'its first 50 letters':28} {letters}")
    judge("seconds for the overview", overview.seconds, at_most=1)
    judge("seconds for an incident", max(incident.seconds, letters.seconds), at_most=1)
    judge("megabytes for an incident", max(incident.megabytes, letters.megabytes), at_most=150)


def start() -> None:
    schedule = {"detail-type": "Scheduled Event"}
    with stage(0) as empty:
        contenders: list[Callable[[], Result]] = [
            lambda: empty.ours(event=schedule),
            lambda: empty.floor(1),
            lambda: empty.boto3("usual", 1),
        ]
        turns = [[it().seconds for it in contenders] for _ in range(21)]
    ours, floor, boto3 = map(statistics.median, zip(*turns, strict=True))
    print(f"  ours {ours * 1e3:.0f} ms, floor {floor * 1e3:.0f} ms, boto3 {boto3 * 1e3:.0f} ms")
    judge("start over the floor's", ours / floor, at_most=1.2)
    judge("boto3's start over ours", boto3 / ours, at_least=20)
    ours, floor = (as_deployed(name).stat().st_size / 1e6 for name in ["archive-to-s3", "floor"])
    print(f"  binaries: ours {ours:.1f} MB, floor {floor:.1f} MB")
    judge("binary over the floor's", ours / floor, at_most=1.6)


def commands() -> None:
    usual, large = (growth.of_commands(letters) for letters in [LETTERS, 10 * LETTERS])
    print(f"  {'':28} {'beside 100,000 letters':32} beside 1,000,000")
    for name, run in large.items():
        print(f"  {name:28} {usual[name].footprint():32} {run.footprint()}")
    for name, run in large.items():
        if name not in growth.READ_THE_WHOLE_INDEX:
            more = run.request_count - usual[name].request_count
            judge(f"more requests for {name}", more, at_most=5)
    growth_of_memory = max(run.megabytes - usual[name].megabytes for name, run in large.items())
    judge("more megabytes for any command", growth_of_memory, at_most=20)


def bill() -> None:
    kept = race(
        partial(stage, billing.FULL_PASS, 20), {"keep": partial(Stage.ours, mode="keep")}, 1
    )
    flood = billing.flood(10 * LETTERS)
    cheapest = billing.show_sizes(kept["keep"], flood.result)
    judge(
        "megabytes in the template, off the cheapest", abs(billing.MEMORY_MB - cheapest), at_most=0
    )
    months = {
        f"{queues} quiet, {monitoring}": billing.quiet_month(queues, monitoring)
        for monitoring in ["full", "lean"]
        for queues in [1, 200]
    }
    billing.show(months | {"a flood": flood.charges})


def cross_check() -> None:
    cpu(partial(fauxqs.stage, fauxqs.orders(20_000)))


USUAL = [cost, throughput, scale, modes, redrive, archive, commands, ui, start, bill]
# The cross-check needs Node, so it runs only when it is named.
PARTS = {it.__name__: it for it in [*USUAL, cross_check]}
chosen = sys.argv[1:] or [it.__name__ for it in USUAL]
if not set(chosen) <= set(PARTS):
    sys.exit(f"ONLY is any of: {', '.join(PARTS)}")
for name in chosen:
    print(f"\n{name}")
    PARTS[name]()
