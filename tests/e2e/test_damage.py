"""Segments and ledgers that are lost, cut short, rolled back or someone else's."""

import gzip
import json
from collections import Counter

import pytest

both_modes = pytest.mark.parametrize("mode", ["keep", "drain"])


def truncate(office, key):
    office.write(key, office.read(key)[:40])


@pytest.mark.parametrize("harm", ["deleted", "truncated"])
@pytest.mark.parametrize("command", ["drain", "discard", "redrive"])
def test_a_kept_letter_whose_copy_is_lost_is_archived_again_before_it_is_deleted(
    office, harm, command
):
    ids = office.dead_letter(50)
    office.sweep()
    (lost,) = office.keys("letters/")
    if harm == "deleted":
        office.delete(lost)
    else:
        truncate(office, lost)

    office.proxy.steps.clear()
    if command == "drain":
        assert office.sweep(DLO_MODE="drain")["new"] == 0
    else:
        choice = "--all" if command == "discard" else "--no-canary"
        assert office.start_dlo(command, office.name, choice, "--yes").wait(150) in (0, 3)
    assert office.proxy.steps.index("PUT letters") < office.proxy.steps.index("DeleteMessageBatch")
    office.delete(lost)
    assert (office.archived_ids(), office.counted(), office.depth()) == (sorted(ids), 50, (0, 0))


@pytest.fixture
def truncated(make_office):
    """Three drained letters in a segment that is cut short, between two whole ones of two each."""
    office = make_office(mode="drain")
    for count, kind in [(2, "OrderPlaced"), (3, "OrderPlaced"), (2, "Refund")]:
        office.dead_letter(count, kind=kind)
        office.sweep()
    _, key, _ = office.keys("letters/")
    truncate(office, key)
    return office, key


@pytest.mark.parametrize(
    ("command", "status"),
    [(["redrive", "--no-canary"], "redriven"), (["discard", "--all"], "discarded")],
)
def test_a_truncated_segment_is_named_and_the_other_letters_are_handled(truncated, command, status):
    office, key = truncated
    done = office.dlo(*command, office.name, "--yes", status=3)
    assert key in done.stdout + done.stderr
    assert "dlo rebuild" not in done.stdout + done.stderr
    assert office.statuses(status=3) == {status: 4}
    assert len(office.consume()) == (4 if status == "redriven" else 0)


def test_a_rebuild_names_a_truncated_segment_and_keeps_its_letters_open(truncated):
    office, key = truncated
    done = office.dlo("rebuild", office.name, "--yes", status=3)
    assert key in done.stdout + done.stderr
    assert sorted(it["open"] for it in office.dlo_json("incidents")) == [2, 5]
    assert office.redrive(status=3)["sent"] == 4
    assert office.sweep()["complete"]


def test_a_return_whose_segment_is_lost_is_linked_again_after_a_rebuild(office):
    office.dead_letter(1)
    office.redrive()
    office.fail_everything()
    office.sweep()
    office.delete(office.keys("letters/")[-1])
    office.dlo("rebuild", office.name, "--yes")
    office.sweep()
    assert (office.statuses(), office.counted()) == ({"returned": 1, "open": 1}, 1)


def test_the_letters_of_a_segment_that_is_restored_can_be_redriven(make_office):
    office = make_office(mode="drain")
    office.dead_letter(3)
    office.sweep()
    (key,) = office.keys("letters/")
    whole = office.read(key)
    truncate(office, key)
    assert office.redrive(status=3)["sent"] == 0
    office.write(key, whole)
    assert office.redrive()["sent"] == 3


@pytest.mark.parametrize("counts", ["whole", "damaged", "missing"])
def test_a_rebuild_from_another_region_is_refused(make_fast_office, counts):
    def in_ireland(step, request, forward):
        response = forward()
        if step == "GetQueueAttributes":
            response.body = response.body.replace(b"us-east-1", b"eu-west-1")
        return response

    # The fake serves its bucket in every Region, as S3 does to a client with its own endpoint.
    office = make_fast_office()
    office.drop_orders(2)
    office.proxy.intercept = in_ireland
    if counts == "damaged":
        truncate(office, office.ledger_key("counts"))
    elif counts == "missing":
        office.delete(office.ledger_key("counts"))
    before = office.objects()
    refusal = office.dlo("rebuild", office.name, "--region", "eu-west-1", "--yes", status=1).stderr
    assert office.arn in refusal
    assert {key: it for key, it in office.objects().items() if ".damaged" not in key} == before


def tell_a_story(office):
    """Leaves letters of five statuses, kept ones among them, after a switch of mode and back."""
    office.dead_letter(2, kind="Purged")
    office.sweep()
    office.sqs.purge_queue(QueueUrl=office.dlq)
    office.dead_letter(6, kind="Drained")
    office.sweep(DLO_MODE="drain")
    office.redrive("--limit", "1")
    office.consume()
    office.redrive("--limit", "1")
    office.fail_everything()
    office.dead_letter(3, kind="Kept")
    office.dlo("discard", office.name, "--regex", "Kept", "--limit", "1", "--yes")
    office.sweep()
    assert office.statuses() == {"left": 2, "open": 7, "redriven": 1, "returned": 1, "discarded": 1}


def state(office):
    incidents = office.dlo_json("incidents", "--all")
    for incident in incidents:
        # The journal does not say where a run ends, so a rebuild joins one person's like runs.
        handlings = incident["handlings"]
        incident["handlings"] = Counter(
            (it["by"], it["redriven_to"]) for it in handlings for _ in range(it["letters"])
        )
    fields = {(it["id"], name): value for it in incidents for name, value in it.items()}
    return fields | {it["message_id"]: it for it in office.letters()}


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_rebuild_after_a_switch_of_mode_needs_no_mode_and_is_right_with_either(
    office, is_damaged
):
    tell_a_story(office)
    before = state(office)
    for mode in [[], ["--mode", "keep"], ["--mode", "drain"]]:
        if is_damaged:
            truncate(office, office.ledger_key("counts"))
        office.dlo("rebuild", office.name, *mode, "--yes")
        assert state(office) == before, mode


@pytest.mark.parametrize("back", [1, 2, 6])
def test_sweeps_recover_from_counts_that_are_restored_to_an_earlier_version(office, back):
    versions = []

    def keep_versions(step, request, forward):
        if step == "PUT counts":
            versions.append(request.body)
        return forward()

    office.proxy.intercept = keep_versions
    tell_a_story(office)
    before = state(office)
    office.write(office.ledger_key("counts"), versions[-1 - back])
    if office.lease():
        office.end_lease()

    report = office.sweep()
    assert (report["complete"], report["new"]) == (True, 0)
    assert state(office) == before
    assert office.redrive()["sent"] == 7


@both_modes
@pytest.mark.parametrize("folder", ["index", "titles", "evidence"])
def test_sweeps_go_on_when_a_part_of_the_ledger_is_lost(make_office, mode, folder):
    office = make_office(mode=mode)
    office.dead_letter(5)
    office.sweep()
    office.redrive("--limit", "2")
    office.consume()
    (lost,) = office.keys(f"ledgers/queue={office.name}/{folder}/")
    office.delete(lost)

    office.dead_letter(1)
    report = office.sweep()
    assert (report["complete"], report["new"]) == (True, 1)
    if (mode, folder) == ("drain", "index"):
        # Nothing says now whether these were drained or purged, and only a person may guess.
        assert office.statuses() == {"open": 1, "left": 3, "redriven": 2}
        office.dlo("rebuild", office.name, "--mode", "drain", "--yes")
    assert (office.statuses(), office.counted()) == ({"open": 4, "redriven": 2}, 6)
    (incident,) = office.dlo_json("incidents")
    assert (incident["kind"], incident["open"]) == ("OrderPlaced", 4)


def test_an_index_from_a_later_release_is_refused_by_name_and_left_alone(office):
    office.drop_orders(1)
    (key,) = office.keys(f"ledgers/queue={office.name}/index/")
    entry = json.loads(gzip.decompress(office.read(key)))
    office.write(key, gzip.compress(json.dumps(entry | {"v": 9}).encode()))
    before = office.objects()
    assert "format version 9" in office.sweep(DLO_MODE="drain")["detail"]
    assert (office.objects(), office.depth()) == (before, (1, 0))
