"""Made-up orders, which are the letters that the libraries fail on."""

import random
from typing import Any

Order = dict[str, Any]

NAMES = [
    "Ana Lima", "Bo", "Chidi Okafor", "Dara O'Brien", "Émile Zola", "Farah", "Gus van der Berg",
    "Hana", "Iker Núñez", "Jo-Ann Price", "Kenji", "李明", "Mira Long", "Noor", "Олег", "Will Page",
]  # fmt: skip
WORDS = [
    "amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "indigo", "juniper",
    "kelp", "lotus", "maple", "nectar", "onyx", "pine", "quartz", "raven", "sage", "tulip",
]  # fmt: skip
# Some are words that errors also use.
NOTES = ["failed", "order", "not found", "ring twice", "invalid", "gift {wrap}", "for", "currency"]
JUNK = ["n/a", "twelve", "12,50", "1 000", "TBD", "€9", "none yet", "ask Bo", "ten", "3 boxes", "?"]

RANDOM = random.Random(1)


def new_order() -> Order:
    return {
        "id": f"ord_{RANDOM.getrandbits(32):08x}",
        "customer": {"name": RANDOM.choice(NAMES), "login": word()},
        "total": RANDOM.choice([404, 503, 2, 19.9, RANDOM.randrange(10_000)]),
        "currency": RANDOM.choice(["EUR", "USD", "JPY"]),
        "note": RANDOM.choice(NOTES),
    }


def word() -> str:
    return RANDOM.choice(WORDS)


def junk(order: Order, field: str) -> str:
    """Puts something that is neither a number nor a date in a field."""
    value = RANDOM.choice(JUNK)
    order[field] = value
    return value
