"""Makes corpus.jsonl by running real libraries until they fail.

Install requirements.txt and package.json, put Java 17 and PostgreSQL's programs on the PATH, and
run these from `tests`:

    python -m errors.make_corpus
    python -m errors.group_with_drain3
"""

import json
import os
import subprocess
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from errors import python_causes, servers
from errors.orders import RANDOM, Order, new_order

HERE = Path(__file__).parent
LETTERS_PER_CAUSE = 12

# Each gives the text of the error that an order meets.
Failures = dict[str, Callable[[Order], str]]


def in_python(causes: python_causes.Causes) -> Failures:
    def error_of(cause: str, order: Order) -> str:
        try:
            causes[cause](order)
        except Exception as error:
            return "".join(traceback.format_exception_only(error)).strip()
        return ""

    return {cause: partial(error_of, cause) for cause in causes}


@contextmanager
def dialogue(*command: str) -> Iterator[tuple[str, Callable[[str], str]]]:
    """The first line that a program prints, and a way to send it a line and read its answer."""
    pipe = subprocess.PIPE
    environment = {**os.environ, "LC_ALL": "C.UTF-8"}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as process:
        requests, answers = process.stdin, process.stdout
        assert requests and answers

        def ask(line: str) -> str:
            print(line, file=requests, flush=True)
            return str(answers.readline()).strip()

        yield answers.readline().strip(), ask


@contextmanager
def in_node(server: str, closed_port: int) -> Iterator[Failures]:
    with dialogue("node", str(HERE / "node_causes.cjs"), server, str(closed_port)) as (names, ask):

        def error_of(cause: str, order: Order) -> str:
            return str(json.loads(ask(json.dumps([cause, order]))) or "")

        yield {cause: partial(error_of, cause) for cause in json.loads(names)}


@contextmanager
def in_java() -> Iterator[Failures]:
    with dialogue("java", str(HERE / "JavaCauses.java")) as (names, ask):

        def error_of(cause: str, order: Order) -> str:
            return ask(f"{cause}\t{order['customer']['name']}")

        yield {cause: partial(error_of, cause) for cause in names.split("\t")}


def write_corpus(failures: Failures) -> None:
    arrivals = list(failures) * LETTERS_PER_CAUSE
    RANDOM.shuffle(arrivals)
    with (HERE / "corpus.jsonl").open("w", encoding="utf-8") as corpus:
        for cause in arrivals:
            order = new_order()
            error = failures[cause](order)
            assert error, f"{cause} did not fail"
            letter = {"cause": cause, "body": order, "error": error}
            print(json.dumps(letter, ensure_ascii=False, separators=(",", ":")), file=corpus)


def main() -> None:
    with (
        servers.web_server() as server,
        servers.closed_port() as closed_port,
        servers.postgres() as postgres,
        in_node(server, closed_port) as node,
        in_java() as java,
    ):
        python = (
            python_causes.standard_library()
            | python_causes.application()
            | python_causes.validators()
            | python_causes.http_clients(server)
            | python_causes.databases(postgres)
        )
        write_corpus(in_python(python) | node | java)


if __name__ == "__main__":
    main()
