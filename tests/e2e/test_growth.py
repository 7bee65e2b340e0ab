"""A command reads the part of the index that its job is in, however large the rest is."""

import json

import pytest

FLOOD = 31_000


@pytest.fixture
def office(make_fast_office):
    return make_fast_office(mode="drain")


def flood(office):
    office.aws.fill(office.name, FLOOD)
    office.sweep(seconds=300, AWS_ENDPOINT_URL=office.aws.url)


def run(office, *arguments):
    """What the command printed, and how many pages of the index it read."""
    office.proxy.steps.clear()
    printed = office.dlo(*arguments).stdout
    return printed, office.proxy.steps.count("GET index")


def ids_in(lines):
    return {json.loads(line)["message_id"] for line in lines.splitlines()}


def test_a_small_job_does_not_read_the_index_of_a_flood(office):
    (early,) = office.flood([{"type": "Early"}])
    office.sweep()
    flood(office)
    rare = office.flood([{"type": "Rare", "n": n} for n in range(3)])
    office.sweep()
    assert len(office.keys(f"ledgers/queue={office.name}/index/")) >= 5
    incident = json.loads(office.dlo("letters", "--message-id", rare[0]).stdout)["incident_id"]

    printed, pages = run(office, "letters", "--incident", incident)
    assert (ids_in(printed), pages) == (set(rare), 1)
    printed, pages = run(office, "letters", "--message-id", rare[0])
    assert (ids_in(printed), pages) == ({rare[0]}, 1)
    printed, pages = run(office, "letters", "--limit", "1")
    assert (ids_in(printed), pages) == ({early}, 1)
    printed, pages = run(office, "trace", rare[0], "--json")
    assert (json.loads(printed)["letters"][0]["message_id"], pages) == (rare[0], 1)
    assert ids_in(office.dlo("letters", "--message-id", early).stdout) == {early}

    office.dlo("discard", office.name, "--incident", incident, "--yes")
    printed, pages = run(office, "letters", "--incident", incident)
    assert (ids_in(printed), pages) == (set(rare), 1)


def test_a_redrive_looks_for_returns_only_on_pages_written_since_it_began(office):
    flood(office)
    (rare,) = office.flood([{"type": "Rare"}])
    office.sweep()

    run(office, "redrive", office.name, "--message-id", rare, "--no-canary", "--yes")
    steps = office.proxy.steps
    assert steps[steps.index("SendMessageBatch") :].count("GET index") == 1


def test_a_damaged_segment_is_no_loss_once_its_letters_are_erased(office):
    (erased,) = office.flood([{"type": "A"}])
    office.sweep()
    (key,) = office.keys("letters/")
    office.write(key, office.read(key)[:30])
    (other,) = office.flood([{"type": "A"}])
    office.sweep()
    assert key.rsplit("/", 1)[1] in office.dlo("letters", status=3).stderr

    office.dlo("erase", office.name, "--message-id", erased, "--yes", status=3)
    assert ids_in(office.dlo("letters").stdout) == {other}
