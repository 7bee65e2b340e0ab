import contextlib

import pytest
from visitor import Visitor

from demo.playground import shop as playground
from harness import browser, ui


@pytest.fixture(scope="session")
def chromium():
    with browser.start() as started:
        yield started


@pytest.fixture
def shop():
    with playground.start() as started:
        yield started


@pytest.fixture
def visit(chromium):
    """Starts `dlo ui`, and opens its link. No page may call elsewhere or break its policy."""
    visitors = []
    with contextlib.ExitStack() as cleanup:

        def start(environment, *arguments, **options):
            served = cleanup.enter_context(ui.start(environment, *arguments))
            context = cleanup.enter_context(chromium.new_context(**options))
            visitors.append(Visitor(context, served))
            return visitors[-1]

        yield start
    for visitor in visitors:
        assert not visitor.complaints
        assert all(it.startswith(f"{visitor.served.url}/") for it in visitor.addresses)
