"""Running contenders in turns, and holding a result to its target."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from bench.measure import Result, Stage, stage

ROUNDS = 3
Contender = Callable[[Stage], Result]
Setting = Callable[[], AbstractContextManager[Stage]]


def take_turns(
    setting: Setting, contenders: dict[str, Contender], rounds: int = ROUNDS
) -> dict[str, list[Result]]:
    """Each one's runs, in order. They take turns, so that a noisy minute falls on all of them."""
    runs: dict[str, list[Result]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            with setting() as filled:
                runs[name].append(contender(filled))
    for name, results in runs.items():
        seconds = sorted(it.seconds for it in results)
        spread = f"({seconds[0]:.1f} to {seconds[-1]:.1f} s)" if rounds > 1 else ""
        print(f"  {name:28} {median(results)} {spread}", flush=True)
    return runs


def median(results: list[Result]) -> Result:
    return sorted(results, key=lambda it: it.seconds)[len(results) // 2]


def race(
    setting: Setting, contenders: dict[str, Contender], rounds: int = ROUNDS
) -> dict[str, Result]:
    """Each one's median run."""
    return {name: median(runs) for name, runs in take_turns(setting, contenders, rounds).items()}


def once(name: str, contender: Contender, letters: int, **options: object) -> Result:
    return race(lambda: stage(letters, 0, 0, **options), {name: contender}, rounds=1)[name]


def judge(measure: str, value: float, at_most: float = float("inf"), at_least: float = 0) -> None:
    target = f"at least {at_least}" if at_least else f"at most {at_most}"
    verdict = "met   " if at_least <= value <= at_most else "MISSED"
    print(f"{verdict} {measure}: {value:.3f}, {target}", flush=True)
