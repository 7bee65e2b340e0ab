import contextlib
import json
import os
import re
from pathlib import Path

import pytest
from office import Office

from harness import fake, local_aws


@pytest.fixture(scope="session")
def aws(tmp_path_factory):
    with local_aws.start(tmp_path_factory.mktemp("aws")) as started:
        yield started


@pytest.fixture
def unkind(tmp_path):
    with fake.start(tmp_path) as started:
        yield started


@pytest.fixture
def make_office(aws, github, slack):
    with contextlib.ExitStack() as cleanup:
        yield lambda **options: Office(aws, github, slack, cleanup, **options)


@pytest.fixture
def make_fast_office(unkind, github, slack):
    """On the fake, which takes thousands of letters where MiniStack takes hundreds."""
    with contextlib.ExitStack() as cleanup:
        yield lambda **options: Office(unkind, github, slack, cleanup, **options)


@pytest.fixture
def office(make_office):
    return make_office()


@pytest.fixture
def snapshot():
    """Compares with a file in `snapshots`. UPDATE_SNAPSHOTS=1 rewrites the file first."""

    def compare(name, office, parts):
        show = json.JSONEncoder(indent=1, ensure_ascii=False).encode
        text = "\n\n".join(part if isinstance(part, str) else show(part) for part in parts) + "\n"
        for varies, stands_for in [
            (re.escape(office.source_name).replace(r"\-", r"\\?-"), "orders"),
            (office.bucket.replace("-", r"\\?-"), "archive"),
            (r"\d{4}\\?-\d\d\\?-\d\d \d\d:\d\d", "TIME"),
            (r"[0-9a-f]{8}(\\?-[0-9a-f]{4}){3}\\?-[0-9a-f]{12}", "UUID"),
            (r"\b[0-9a-f]{10}\b(?!\.)", "INCIDENT"),
            ("\u2060", "⟨WJ⟩"),
        ]:
            text = re.sub(varies, stands_for, text)
        path = Path(__file__).parent / "snapshots" / f"{name}.txt"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.write_text(text)
        assert text == path.read_text()

    return compare
