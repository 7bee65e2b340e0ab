"""A name that finds nothing is a mistake, and is never answered with "nothing is open"."""

import pytest

UNKNOWN_MESSAGE = "00000000-0000-4000-8000-000000000000"
HANDLING = [["redrive", "--no-canary", "--yes"], ["discard", "--yes"]]


def refusal(office, *arguments):
    process = office.start_dlo(*arguments)
    stdout, stderr = process.communicate(timeout=150)
    assert (process.returncode, stdout) == (1, ""), stderr
    return stderr


def test_a_bucket_that_has_no_ledger_is_not_said_to_have_nothing_open(office):
    office.write("holiday.jpg", b"sand")
    assert office.bucket in refusal(office, "incidents")


@pytest.mark.parametrize(
    "command", [["incidents", "--queue"], ["letters", "--queue"], *HANDLING[:1]]
)
def test_the_name_of_a_source_queue_is_answered_with_that_of_its_dead_letter_queue(office, command):
    office.dead_letter(2)
    office.sweep()
    assert office.name in refusal(office, *command, office.source_name)


@pytest.mark.parametrize("command", [["letters", "--queue"], *HANDLING], ids=lambda it: it[0])
@pytest.mark.parametrize(
    ("flag", "value"), [("--incident", "0123456789"), ("--message-id", UNKNOWN_MESSAGE)]
)
def test_an_unknown_incident_or_message_is_named_with_the_queue_that_lacks_it(
    office, command, flag, value
):
    office.dead_letter(2)
    office.sweep()
    said = refusal(office, *command, office.name, flag, value)
    assert value in said and office.name in said
    assert (office.depth(), office.consume()) == ((2, 0), [])
