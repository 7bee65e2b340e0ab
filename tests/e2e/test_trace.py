"""`dlo trace`: a letter's story, and what "not found" rests on."""

import json
import os
import pty

import pytest
from hidden import NAME, SEALED, hidden_orders


@pytest.fixture
def office(make_fast_office):
    return make_fast_office()


def order(number):
    return {"type": "OrderPlaced", "order": f"ord-{number}", "total": 1}


def told(story):
    return [event["event"] for event in story["events"]]


def test_a_story_goes_from_the_first_send_through_an_edit_and_a_return_to_now(
    office, github, tmp_path
):
    first, _ = office.send([order(4711), order(4712)], queue=office.source)
    office.fail_everything()
    office.sweep()
    office.tell()
    (letter,) = office.letters("--message-id", first)
    # The edit takes the text out, so only the link between the attempts leads to the return.
    letter["body"] = json.dumps(order("mended"))
    (tmp_path / "edit").write_text(json.dumps(letter))
    office.redrive("--file", str(tmp_path / "edit"))
    office.fail_everything()
    office.sweep()
    (second,) = (it["message_id"] for it in office.letters("--grep", "mended"))
    office.redrive("--message-id", second, env={"USER": "bo"})
    (copy,) = (message["MessageId"] for message in office.consume())

    for text in [" ORD-4711 ", "ord-mended", first, second.upper(), copy]:
        (story,) = office.dlo_json("trace", text)["letters"]
        assert told(story) == ["sent", "dead_lettered", "cause", "redriven", "returned", "redriven"]
        assert (story["message_id"], story["status"]) == (first, "redriven")
    sent, _, cause, edited, returned, again = story["events"]
    assert sent["source_queue_arn"].endswith(office.source_name)
    assert cause["ticket"] == office.dlo_json("incidents")[0]["ticket"]["url"]
    assert (edited["by"], edited["edited"], edited["sent_as"]) == ("ana", ["$.order"], second)
    assert (returned["message_id"], again["by"], again["edited"]) == (second, "bo", None)

    text = office.dlo("trace", "ord-4711").stdout
    assert f"edited ($.order) and redriven to {office.source_name} by ana" in text
    assert "It is not known to have been processed" in text
    assert f"{office.name}: 3 letters, archived since" in text and "ord-4711" not in text


def test_it_looks_inside_encodings_and_counts_what_it_cannot_open(office):
    ids = office.send(hidden_orders())
    office.send([*hidden_orders("Someone Else"), SEALED])
    office.sweep()
    assert office.letters("--grep", NAME) == []
    found = office.dlo("trace", NAME.upper(), "--json")
    trace = json.loads(found.stdout)
    assert sorted(it["message_id"] for it in trace["letters"]) == sorted(ids)
    assert trace["searched"][0]["unopened"] == 1 and "1 letter could not be opened" in found.stderr
    assert "No archived letter" in office.dlo("trace", "nobody", status=3).stdout


def test_it_searches_every_queue_and_says_which_letters_are_not_archived_yet(office):
    other = office.create_queue(f"{office.name}-b")
    quiet = office.create_queue(f"{office.name}-c")
    office.environment["DLO_QUEUES"] = f"{office.name},{office.name}-b,{office.name}-c"
    office.send([order(1)])
    office.send([order(1)], queue=other)
    office.run("archive-to-s3", {"detail-type": "Scheduled Event"})
    stories = office.dlo_json("trace", "ord-1")["letters"]
    assert [it["queue_arn"] for it in stories] == [office.arn, f"{office.arn}-b"]
    assert len(office.dlo_json("trace", "ord-1", "--queue", office.name)["letters"]) == 1
    assert "No archived letter" in office.dlo("trace", "ord-2").stdout

    office.send([order(2)], queue=quiet)
    missed = office.dlo("trace", "ord-2", status=3)
    assert f"{office.name}-c has about 1 letter that no sweep has archived" in missed.stderr


def test_an_id_reads_one_segment_of_many_and_an_orders_id_is_not_taken_for_one(office):
    order_id = "0f5c1d2e-7b3a-4c11-9e42-5a6b7c8d9e0f"
    ids = [office.drop_orders(3)[0] for _ in range(4)]
    (with_order,) = office.send([{"order": order_id}])
    office.sweep()
    office.proxy.steps.clear()
    trace = office.dlo_json("trace", ids[2])
    assert (trace["searched_by"], office.proxy.steps.count("GET letters")) == ("message_id", 1)
    trace = office.dlo_json("trace", order_id)
    assert (trace["searched_by"], trace["letters"][0]["message_id"]) == ("text", with_order)
    # Digits that happen to be in a message's id or time are not in the letter.
    assert office.dlo_json("trace", ids[0][:8])["letters"] == []


def test_of_many_matches_it_tells_of_the_newest_and_counts_the_rest(office):
    office.drop_orders(30)
    newest = office.drop_orders(2)
    trace = office.dlo_json("trace", "OrderPlaced", "--limit", "2")
    assert {it["message_id"] for it in trace["letters"]} == set(newest) and trace["more"] == 30
    assert "also in 12 other messages" in office.dlo("trace", "OrderPlaced").stdout


def test_a_deleted_queue_is_searched_and_said_to_be_deleted(office):
    office.send([order(1)])
    office.sweep()
    office.sqs.delete_queue(QueueUrl=office.dlq)
    for only in [[], ["--queue", office.name]]:
        text = office.dlo("trace", "ord-1", *only).stdout
        assert f"{office.name} (the queue has been deleted): 1 letter" in text
        assert "waits in the dead-letter queue" not in text
    assert "no queue `nowhere`" in office.dlo("trace", "x", "--queue", "nowhere", status=1).stderr


@pytest.mark.parametrize("damage", ["is missing", "is damaged"])
def test_a_lost_segment_is_named_and_its_letter_is_still_found_by_id(make_fast_office, damage):
    office = make_fast_office(mode="drain")
    (lost,) = office.send([order(1)])
    office.sweep()
    (key,) = office.keys("letters/")
    office.drop_orders(2)
    office.delete(key) if damage == "is missing" else office.write(key, office.read(key)[:30])
    by_text = office.dlo("trace", "ord-1", status=3)
    assert "No archived letter" in by_text.stdout and f"`{key}` {damage}" in by_text.stderr
    by_id = office.dlo("trace", lost, status=3)
    assert "Now open" in by_id.stdout and f"`{key}` {damage}" in by_id.stderr


def test_a_search_shows_its_progress_on_a_terminal(office):
    office.drop_orders(1)
    office.aws.set_faults(latency_ms=100)
    terminal, stderr = pty.openpty()
    office.start_dlo("trace", "x", stderr=stderr, env={"TERM": "xterm"}).wait(60)
    assert f"Searching {office.name}".encode() in os.read(terminal, 4_096)


def test_blank_text_is_refused(office):
    assert "blank" in office.dlo("trace", " ", status=2).stderr
