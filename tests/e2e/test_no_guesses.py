"""Where the bucket has lost something, no letter is opened on a guess, and the loss is said."""

import json

from harness.released.recording import Recording
from harness.released.world import ORDERS


def test_drained_letters_that_the_index_has_lost_are_open_only_when_a_person_says_so(make_office):
    office = make_office(mode="drain")
    office.dead_letter(3)
    office.sweep()
    (page,) = office.keys(f"ledgers/queue={office.name}/index/")
    office.write(page, office.read(page)[:40])

    assert office.sweep()["complete"]
    assert (office.statuses(), office.redrive()["sent"]) == ({"left": 3}, 0)
    assert "--mode drain" in office.dlo("rebuild", office.name, "--yes").stderr
    assert office.statuses() == {"left": 3}
    office.dlo("rebuild", office.name, "--mode", "drain", "--yes")
    assert office.redrive()["sent"] == 3


def test_a_rebuild_keeps_drained_letters_whose_segment_is_missing(make_office):
    office = make_office(mode="drain")
    for count in [2, 3]:
        office.dead_letter(count)
        office.sweep()
    _, key = office.keys("letters/")
    segment = office.read(key)
    office.delete(key)

    rebuilt = office.dlo_json("rebuild", office.name, "--yes", status=3)
    assert (rebuilt["letters"], [key in loss for loss in rebuilt["losses"]]) == (5, [True])
    office.write(key, segment)
    assert office.redrive()["sent"] == 5


def test_a_redrive_from_the_archive_names_the_lost_segment_of_letters_that_left(office):
    office.dead_letter(2)
    office.sweep()
    office.sqs.purge_queue(QueueUrl=office.dlq)
    office.sweep()
    (key,) = office.keys("letters/")
    office.delete(key)
    outcome = office.redrive("--from", "archive", status=3)
    assert (outcome["unreadable"], [key in loss for loss in outcome["losses"]]) == (2, [True])


def test_deleted_counts_are_not_taken_for_nothing_being_open(make_office):
    office = make_office(mode="drain")
    office.dead_letter(2)
    office.sweep()
    office.delete(office.ledger_key("counts"))
    assert "dlo rebuild" in office.dlo("incidents", status=1).stderr
    office.dlo("rebuild", office.name, "--yes")
    assert [incident["open"] for incident in office.dlo_json("incidents")] == [2]


def test_naming_an_attempt_that_came_back_says_so(office):
    (first,) = office.dead_letter(1)
    office.redrive()
    office.fail_everything()
    done = office.dlo("redrive", office.name, "--message-id", first, "--dry-run", "--json")
    assert json.loads(done.stdout)["plan"]["skipped"]["returned"] == 1
    assert "under a new id" in done.stderr


def test_dlo_begins_no_newer_ledger_in_a_bucket_that_older_functions_may_use():
    with Recording.load().only(ORDERS).restored() as world:
        world.aws.client("sqs").create_queue(QueueName="quiet-dlq")
        before = world.objects()
        assert "cannot tell" in world.dlo("sweep", "quiet-dlq", status=1).stderr
        assert world.objects() == before
