"""`dlo erase`: what goes, what stays, and what its receipt owns up to."""

import json
import os
import pty

import pytest
from hidden import NAME, SEALED, hidden_orders

from harness.serving import wait_for

ANA = "ana+shop@example.org"


@pytest.fixture
def office(make_fast_office):
    office = make_fast_office()
    office.keep_versions()
    return office


def order(email, **more):
    return {"type": "OrderPlaced", "email": email, **more}


def others(count):
    return [order(f"other-{n}@example.org") for n in range(count)]


def erase(office, *filters, **options):
    return office.dlo_json("erase", *(filters or ["--text", ANA]), "--yes", **options)["receipt"]


def lines(office):
    return {
        key: text.splitlines()
        for (key, _), text in office.versions().items()
        if key.startswith("letters/")
    }


def at_its_question(office, *command):
    keyboard, terminal = pty.openpty()
    process, shown = office.start_dlo(*command, stdin=terminal, stderr=terminal), b""
    while b"[y/N]" not in shown:
        shown += os.read(keyboard, 4_096)
    return process, keyboard, shown


def counted(office):
    (incident,) = office.dlo_json("incidents", "--all")
    return [incident[it] for it in ["letters", "open", "erased"]]


@pytest.mark.parametrize("mode", ["keep", "drain"])
@pytest.mark.parametrize("cloud", ["make_office", "make_fast_office"])
def test_nothing_is_left_in_any_version_and_the_others_stay_byte_for_byte(request, cloud, mode):
    office = request.getfixturevalue(cloud)(mode=mode)
    office.keep_versions()
    for bodies in [[order(ANA), *others(2)], others(2), [order(ANA.upper())]]:
        office.send(bodies)
        office.sweep()
    office.tell()
    before = lines(office)
    assert any("/evidence/" in key for key in office.keys_with(ANA))
    office.proxy.steps.clear()

    receipt = erase(office)
    assert office.keys_with(ANA) == office.keys_with(ANA.upper()) == []
    assert lines(office) == {
        key: [line for line in stored if ANA not in line.lower()] for key, stored in before.items()
    }
    assert office.proxy.steps.count("PUT letters") == 2
    assert (receipt["erased"], receipt["is_whole"]) == (2, True)
    assert office.depth() == ((4, 0) if mode == "keep" else (0, 0))
    for command in [
        ["sweep", office.name],
        ["rebuild", office.name, "--yes"],
        ["sweep", office.name],
    ]:
        office.dlo(*command)
        assert counted(office) == [6, 4, 2]
    assert len(office.letters()) == 4 and office.keys_with(ANA) == []
    assert [it["body"] for it in office.letters("--status", "erased")] == ["", ""]


def test_the_journal_has_who_and_how_many_and_nothing_has_the_search_text(office, github):
    (letter,) = office.send([order(ANA)])
    office.sweep()
    office.tell()
    done = office.dlo("erase", "--text", ANA, "--yes")
    entries = [json.loads(office.read(key)) for key in office.keys("actions/")]
    assert [(it["by"], *it["kind"]) for it in entries] == [
        ("ana", "erase"),
        ("ana", "purge_through"),
    ]
    assert [it["message_id"] for it in entries[0]["kind"]["erase"]] == [letter]
    assert office.keys_with("shop@") == [] and "shop@" not in done.stdout + done.stderr
    for words in ["ana erased 1 letter", "no letter matches", "Replicas", "Athena's results"]:
        assert words in done.stdout
    assert "starts its retention again" in done.stdout
    assert office.dlo_json("incidents", "--all")[0]["ticket"]["url"] in done.stdout

    (story,) = office.dlo_json("trace", letter)["letters"]
    assert (story["status"], story["events"][-1]["by"]) == ("erased", "ana")
    office.tell()
    assert "1 letter erased" in github.issues[0].comments[-1]


def test_it_looks_inside_encodings_and_owns_up_to_what_it_cannot_open(office):
    office.send(hidden_orders())
    kept = office.send([*hidden_orders("Someone Else"), SEALED])
    receipt = erase(office, office.name, "--grep", NAME, status=3)
    assert (receipt["erased"], office.archived_ids()) == (4, sorted(kept))
    assert ["1 letter could not be opened" in line for line in receipt["unfinished"]] == [True]


def test_a_letter_that_no_sweep_has_seen_goes_and_gets_no_ticket(office, github, slack):
    office.sweep({"detail-type": "Scheduled Event"})
    office.send([order(ANA)])
    assert erase(office)["erased"] == 1
    office.sweep()
    office.tell()
    assert (office.depth(), office.keys_with(ANA)) == ((0, 0), [])
    assert (github.issues, slack.messages) == ([], [])

    office.send(others(1))
    office.sweep()
    office.tell()
    assert ["OrderPlaced" in issue.title for issue in github.issues] == [True]


def test_returns_edits_second_copies_and_the_filter_of_a_redrive_go_too(office, tmp_path):
    office.send([order(ANA, note="quillwort"), *others(1)], queue=office.source)
    office.fail_everything()
    office.sweep()
    # As a sweep leaves it that dies before its commit.
    (segment,) = office.keys("letters/")
    office.write(segment.replace(".jsonl", "-uncommitted.jsonl"), office.read(segment))
    office.redrive("--grep", "ana\\+shop@example.org")
    office.fail_everything()
    office.sweep()
    edited = office.letters("--status", "open")
    for letter in edited:
        letter["body"] = letter["body"].replace(ANA, "mended")
    (tmp_path / "edit").write_text("\n".join(map(json.dumps, edited)))
    office.redrive("--file", str(tmp_path / "edit"))
    office.fail_everything()
    office.sweep()
    assert len(office.keys_with("quillwort")) >= 6 and counted(office) == [2, 2, 0]

    (removed,) = erase(office)["queues"]
    assert (removed["erased"], removed["edits_rewritten"]) == (1, 1)
    assert office.keys_with("quillwort") == office.keys_with("shop@") == []
    assert office.statuses() == {"open": 1, "returned": 1}
    for _ in range(2):
        assert counted(office) == [2, 1, 1]
        office.dlo("rebuild", office.name, "--yes")


@pytest.mark.parametrize("mode", ["keep", "drain"])
def test_a_redriven_copy_is_named_and_is_not_archived_if_it_comes_back(make_fast_office, mode):
    office = make_fast_office(mode=mode)
    office.send([order(ANA)], queue=office.source)
    office.fail_everything()
    office.redrive()
    (removed,) = erase(office)["queues"]
    assert removed["redriven_copies"] == {office.source_name: 1}
    office.fail_everything()
    office.sweep()
    assert (office.keys_with(ANA), counted(office)) == ([], [1, 0, 1])
    assert erase(office)["is_whole"] and office.depth() == (0, 0)


@pytest.mark.parametrize("step", ["PUT actions", "DeleteMessageBatch", "PUT letters", "PUT titles"])
def test_once_it_is_killed_no_one_sees_the_letter_and_any_erasure_finishes_it(office, step):
    office.send([order(ANA), *others(2)])
    office.sweep()
    office.kill_holder("erase", "--text", ANA, "--yes", after=step)
    if office.lease():
        office.end_lease()
    wait_for("the letters that it held to show", lambda: office.depth()[1] == 0, 60)
    assert len(office.letters()) == 2
    office.dlo("rebuild", office.name, "--yes")
    office.sweep()
    assert len(office.letters()) == 2 and counted(office) == [3, 2, 1]
    assert erase(office, "--text", "nobody")["is_whole"]
    assert (office.keys_with(ANA), office.depth()) == ([], (2, 0))


def test_a_segment_that_is_put_back_after_the_ledger_is_lost_stays_hidden(office):
    office.send([order(ANA), *others(1)])
    office.sweep()
    (key,) = office.keys("letters/")
    backup = office.read(key)
    erase(office)
    office.write(key, backup)
    for lost in office.keys(f"ledgers/queue={office.name}/"):
        office.delete(lost)
    office.dlo("rebuild", office.name, "--yes")
    assert len(office.letters()) == 1 and office.keys_with(ANA) == [key]
    assert "Run `dlo erase` again" in office.dlo("trace", ANA).stdout
    assert erase(office)["is_whole"] and office.keys_with(ANA) == []


def test_an_error_and_a_sample_go_even_when_their_letter_has_expired(make_fast_office):
    office = make_fast_office(mode="drain")
    failure = {"error": {"DataType": "String", "StringValue": "KeyError: owned by Ana Quill"}}
    office.send([order(ANA)], MessageAttributes=failure)
    office.sweep()
    office.dlo("discard", office.name, "--all", "--yes")
    office.pass_days(20)
    office.delete(*office.keys("letters/"))
    office.keep_versions()
    # By then the sample is only in an older version, which no search reads.
    office.kill_holder("erase", "--text", ANA, "--yes", after="POST bucket")
    for text in [ANA, "Ana Quill"]:
        assert office.keys_with(text)
        assert erase(office, "--text", text)["is_whole"] and office.keys_with(text) == []
    assert "messages keep failing" in office.dlo("incidents", "--all").stdout


def test_an_incident_keeps_only_the_words_that_its_other_letters_have(office):
    for number, email in [(4711, ANA), (4712, "bo@example.org")]:
        error = {"DataType": "String", "StringValue": f"CardError: account {number}0093 is closed"}
        office.send([order(email, **{email: 1})], MessageAttributes={"error": error})
        office.sweep()
    (first,) = office.letters("--grep", "shop@")
    erase(office, "--message-id", first["message_id"])
    assert office.keys_with("47110093") == office.keys_with(ANA) == []
    assert "CardError" in office.dlo_json("incidents")[0]["title"]


def test_a_value_that_her_letters_share_goes_when_they_are_erased_one_at_a_time(office):
    first, second = office.send([order(ANA, n=1), order(ANA, n=2)])
    office.sweep()
    erase(office, "--message-id", first)
    assert erase(office, "--text", second)["erased"] == 1
    assert office.keys_with(ANA) == []


def test_a_path_owns_up_to_json_that_is_cut_short(office):
    office.send([order(ANA), json.dumps(order(ANA))[:-1]])
    receipt = erase(office, office.name, "--path", f'$.email == "{ANA}"', status=3)
    assert receipt["erased"] == 1 and "1 letter could not be opened" in receipt["unfinished"][0]


def test_the_filter_of_a_paused_job_is_named_until_the_job_has_ended(office):
    office.send([order(ANA)] * 2, queue=office.source)
    office.fail_everything()
    hers = ("--path", f'$.email == "{ANA}"')
    office.kill_holder("redrive", office.name, *hers, "--yes", after="PUT job")
    office.end_lease()
    (job,) = office.dlo_json("jobs")
    assert job["id"] in erase(office, *hers, status=3)["unfinished"][0]
    office.dlo("jobs", "cancel", job["id"])
    assert erase(office, *hers)["is_whole"] and office.keys_with(ANA) == []


def test_a_redrive_that_was_planned_before_neither_sends_nor_stores_her_edit(office, tmp_path):
    office.send([order(ANA), *others(1)], queue=office.source)
    office.fail_everything()
    office.sweep()
    (tmp_path / "edit").write_text(office.dlo("letters").stdout.replace("Placed", "Mended"))
    redrive = ("redrive", office.name, "--file", str(tmp_path / "edit"), "--no-canary")
    asking, keyboard, _ = at_its_question(office, *redrive)
    erase(office)
    os.write(keyboard, b"y\n")
    assert asking.wait(60) == 0
    assert [json.loads(it["Body"])["email"] for it in office.consume()] == ["other-0@example.org"]
    assert office.keys_with(ANA) == [] and office.keys_with("OrderMended")


def test_object_lock_is_named_and_a_later_run_finishes(office):
    office.send([order(ANA), *others(1)])
    office.sweep()
    ((key, version),) = (it for it in office.versions() if it[0].startswith("letters/"))

    def hold(status):
        office.aws.client("s3").put_object_legal_hold(
            Bucket=office.bucket, Key=key, VersionId=version, LegalHold={"Status": status}
        )

    hold("ON")
    receipt = office.dlo("erase", "--text", ANA, "--yes", status=3).stdout
    assert "NOT FINISHED" in receipt and key in receipt and "object lock" in receipt
    assert office.keys_with(ANA) == [key]
    hold("OFF")
    assert erase(office)["is_whole"] and office.keys_with(ANA) == []


def test_a_fifo_group_is_followed_as_far_as_it_comes_within_reach(make_fast_office):
    office = make_fast_office(fifo=True)
    office.send([{"n": n} for n in range(25)], group=ANA)
    office.send([*others(12), order(ANA)], group="blocked")
    receipt = erase(office, "--queue", office.name, "--text", ANA, status=3)
    assert (receipt["erased"], office.depth()) == (25, (13, 0))
    (gap,) = receipt["unfinished"]
    assert "3 letters in the queue could not be reached: a FIFO queue" in gap


@pytest.mark.parametrize("loss", ["deleted", "cut short"])
def test_a_lost_segment_is_restored_without_the_letter_before_its_old_version_goes(
    make_fast_office, loss
):
    office = make_fast_office(mode="drain")
    office.keep_versions()
    _, *kept = office.send([order(ANA), *others(2)])
    office.sweep()
    (key,) = office.keys("letters/")
    office.delete(key) if loss == "deleted" else office.write(key, office.read(key)[:40])
    assert erase(office)["is_whole"]
    assert (office.archived_ids(), office.keys_with(ANA)) == (sorted(kept), [])


def test_a_damaged_segment_with_no_whole_version_and_a_deleted_queue_are_named(make_fast_office):
    office = make_fast_office(mode="drain")
    office.send([order(ANA)])
    office.sweep()
    office.drop_orders(1)
    _, key = office.keys("letters/")
    office.write(key, office.read(key)[:30])
    office.sqs.delete_queue(QueueUrl=office.dlq)
    receipt = office.dlo("erase", office.name, "--text", ANA, "--yes", status=3).stdout
    assert "erased 1 letter" in receipt and f"{office.name} (deleted)" in receipt
    assert f"`{key}` is damaged" in receipt and "no letter matches" not in receipt


def test_more_old_versions_than_one_listing_holds_all_go(office):
    office.send([order(ANA)])
    office.sweep()
    counts = office.read(office.ledger_key("counts"))
    for _ in range(1_050):
        office.write(office.ledger_key("counts"), ANA)
    office.write(office.ledger_key("counts"), counts)
    assert erase(office)["queues"][0]["versions_deleted"] > 1_050
    assert office.keys_with(ANA) == []


def test_it_refuses_an_empty_filter_and_removes_nothing_unless_told_to(office):
    office.send([order(ANA)])
    office.sweep()
    for filters in [[], ["--text", " "], ["--grep", ".*"], ["--queue", office.name]]:
        office.dlo("erase", *filters, "--yes", status=2)
    office.dlo("erase", "--text", ANA, status=4)
    assert "no letter of" in office.dlo("erase", "--message-id", "x", "--yes", status=1).stderr
    assert "Erase 1 letter" in office.dlo("erase", "--text", ANA, "--dry-run").stdout
    missed = office.dlo("erase", "--grep", ANA, "--yes").stdout
    assert "erased 0 letters" in missed and "1 other letter would match" in missed

    asking, keyboard, shown = at_its_question(office, "erase", "--text", ANA)
    os.write(keyboard, b"n\n")
    assert asking.wait(60) == 4 and b"Erase 1 letter" in shown
    assert (len(office.letters()), office.depth(), office.keys("actions/")) == (1, (1, 0), [])


def test_without_its_policy_it_stops_before_it_holds_a_queue(office):
    office.send([order(ANA)])
    office.sweep()
    office.proxy.steps.clear()
    office.proxy.deny(lambda step: step == "GET bucket")
    refused = office.dlo("erase", "--text", ANA, "--yes", status=1).stderr
    assert "s3:ListBucketVersions" in refused and "ErasePolicy" in refused
    assert "ReceiveMessage" not in office.proxy.steps
