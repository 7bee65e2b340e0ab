"""`dlo report`, its timeline, and the weekly review that shares its figures."""

import csv
import io
import json
import time
from datetime import UTC, datetime

import pytest

STATUSES = ["open", "redriven", "returned", "discarded", "left", "aged", "erased"]


@pytest.fixture
def office(make_fast_office):
    return make_fast_office(tags={"dlo:owner": "payments"})


def busy_week(office):
    """Six orders, of which one comes back, and a refund that is resolved and then fails again."""
    orders = office.dead_letter(6)
    office.dead_letter(1, kind="Refund")
    office.sweep()
    office.tell()
    office.redrive("--message-id", orders[0])
    office.fail_everything()
    office.redrive("--message-id", orders[1])
    office.redrive("--grep", "Refund")
    office.consume()
    office.dlo("discard", office.name, "--message-id", orders[2], "--yes")
    office.dlo("erase", "--message-id", orders[3], "--yes")
    office.dead_letter(1, kind="Refund")
    office.sweep()


def test_its_figures_agree_with_the_letters_and_with_the_weekly_review(office, slack):
    busy_week(office)
    office.proxy.steps.clear()
    report = office.dlo_json("report")
    assert "GET letters" not in office.proxy.steps
    (queue,), (owner,), total = report["queues"], report["owners"], report["total"]
    listed = {
        status: len(office.letters("--status", status, "--since", "7d")) for status in STATUSES
    }
    assert listed == dict(zip(STATUSES, [4, 2, 1, 1, 0, 0, 1], strict=True))
    for figures in [queue, owner, total]:
        assert {status: figures[status] for status in STATUSES} == listed
        assert [figures[it] for it in ["letters", "incidents", "sent_back", "came_back"]] == [
            8,
            2,
            3,
            1,
        ]
        assert (figures["new_causes"], figures["returning_causes"]) == (2, 1)
        assert figures["time_to_ticket"]["count"] == 2
        assert figures["time_to_resolution"]["count"] == 1
    assert (queue["owner"], owner["owner"]) == ("payments", "payments")
    ended = [(it["by"], it["sent"], it["came_back"], it["ending"]) for it in queue["redrives"]]
    assert ended == [("ana", 1, 1, "done"), ("ana", 1, 0, "done"), ("ana", 1, 0, "done")]

    counts = json.loads(office.read(office.ledger_key("counts")))
    for incident in counts["body"]["incidents"].values():
        incident["opened_at"] = datetime.fromtimestamp(time.time() - 8 * 86_400, UTC).isoformat()
    office.write(office.ledger_key("counts"), json.dumps(counts))
    office.tell()
    (review,) = (text for text in slack.texts() if "Weekly digest" in text)
    assert "8 letters in 2 incidents, with 2 new causes and 1 that came back" in review
    assert "3 letters, and 1 came back" in review


def test_each_format_has_the_same_figures_and_keeps_a_tag_as_text(make_fast_office):
    office = make_fast_office(tags={"dlo:owner": "=cmd+team_a"})
    office.drop_orders(3)
    table = office.dlo("report").stdout
    assert "3 letters in 1 incident" in table and "OrderPlaced keeps failing" in table
    markdown = office.dlo("report", "--format", "MD").stdout
    assert f"| {office.name} | =cmd+team\\_a | 3 | 3 | 0 |" in markdown
    rows = list(csv.DictReader(io.StringIO(office.dlo("report", "--format", "csv").stdout)))
    assert [(it["scope"], it["queue"], it["owner"], it["letters"]) for it in rows] == [
        ("queue", office.name, "'=cmd+team_a", "3"),
        ("owner", "", "'=cmd+team_a", "3"),
    ]
    assert json.loads(office.dlo("report", "--format", "json").stdout)["total"]["open"] == 3
    office.dlo("report", "--format", "csv", "--json", status=2)


def test_old_letters_show_as_about_to_expire_and_then_as_aged(make_fast_office):
    office = make_fast_office(mode="drain")
    office.drop_orders(2)
    assert office.dlo_json("report")["total"]["expiring"] == 0
    office.pass_days(10)
    total = office.dlo_json("report")["total"]
    assert [total[it] for it in ["letters", "open_now", "expiring"]] == [0, 2, 2]
    assert "About to expire" in office.dlo("report").stdout
    office.pass_days(5)
    office.sweep()
    total = office.dlo_json("report")["total"]
    assert [total[it] for it in ["letters", "open_now", "aged_unhandled"]] == [0, 0, 2]
    assert total["time_to_resolution"]["count"] == 0
    assert office.dlo_json("report", "--since", "30d")["total"]["aged"] == 2


def test_an_empty_period_a_deleted_queue_and_a_damaged_index_each_get_a_true_answer(office):
    office.drop_orders(2)
    empty = office.dlo("report", "--since", "2020-01-01", "--until", "2020-01-31").stdout
    assert "No archived letter was sent in this period" in empty
    assert "The archive begins at" in empty and "Open now, from any period: 2" in empty
    assert "period is empty" in office.dlo("report", "--since", "2999-01-01", status=2).stderr

    office.sqs.delete_queue(QueueUrl=office.dlq)
    assert f"{office.name} has been deleted" in office.dlo("report").stdout
    office.pass_days(1)
    office.sweep()
    report = office.dlo_json("report")
    assert (report["deleted_queues"], report["total"]["left_unhandled"]) == ([office.name], 2)

    (page,) = office.keys(f"ledgers/queue={office.name}/index/")
    office.write(page, b"junk")
    damaged = office.dlo("report", status=3).stdout
    assert f"Not counted: `{page}` is damaged" in damaged and "No archived letter" not in damaged


def test_a_redrive_that_the_counts_have_forgotten_is_read_from_the_journal(office):
    office.dead_letter(1)
    office.redrive()
    counts = json.loads(office.read(office.ledger_key("counts")))
    counts["body"]["jobs"] = {}
    office.write(office.ledger_key("counts"), json.dumps(counts))
    (redrive,) = office.dlo_json("report")["queues"][0]["redrives"]
    assert (redrive["by"], redrive["ending"]) == ("ana", "done")


def test_a_timeline_has_each_thing_that_happened_to_an_incident_in_order(office):
    first, *_ = office.dead_letter(3)
    office.sweep()
    office.tell()
    (incident,) = (it["id"] for it in office.dlo_json("incidents"))
    office.dlo("mute", incident, "--for", "1h")
    office.dlo("unmute", incident)
    office.redrive("--message-id", first)
    office.fail_everything()
    office.sweep()
    office.dlo("discard", office.name, "--all", "--yes")
    events = office.dlo_json("report", "--incident", incident[:5])["events"]
    # The return is the last letter, and was sent in the same moment as its redrive.
    told = [(it["event"], it.get("letters")) for it in events if it["event"] != "last_letter_sent"]
    assert told == [
        ("first_letter_sent", None),
        ("noticed", None),
        ("ticket_opened", None),
        ("muted", None),
        ("unmuted", None),
        ("redriven", 1),
        ("job_ended", None),
        ("returned", 1),
        ("discarded", 3),
        ("none_open", None),
    ]
    markdown = office.dlo("report", "--incident", incident, "--format", "markdown").stdout
    assert f"| ana redrove 1 letter to {office.source_name} (job " in markdown
    assert "no incident's id" in office.dlo("report", "--incident", "fffff", status=1).stderr
