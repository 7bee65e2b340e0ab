"""One approval makes one job, wherever and however often it is given."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.serving import wait_for


@pytest.fixture
def office(make_fast_office):
    office = make_fast_office(retries=(1, 300))
    office.flood([{"type": "OrderPlaced", "n": n} for n in range(30)])
    office.sweep()
    office.incident = office.dlo_json("incidents")[0]["id"]
    return office


def showing(page, address, text):
    return wait_for(text, lambda: text in (shown := page.get(address).text) and shown)


def plan(page, form):
    address = page.post(f"{page.queue}/plans", form)
    showing(page, address, "/approve")
    return address


def at_once(work, times=4):
    with ThreadPoolExecutor(times) as pool:
        return set(pool.map(lambda _: work(), range(times)))


def jobs(office):
    return office.dlo_json("jobs", "--all")


def test_clicking_many_times_and_in_two_tabs_starts_one_job(office):
    page, form = office.ui(), {"intent": "redrive", "incident": office.incident}
    (first,) = at_once(lambda: page.post(f"{page.queue}/plans", form))
    showing(page, first, "Redrive 30 letters?")
    office.flood([{"type": "OrderPlaced", "n": 30}])
    second = plan(page, form)
    assert (office.consume(), jobs(office)) == ([], [])

    assert at_once(lambda: page.post(f"{first}/approve")) == {first}
    assert page.post(f"{second}/approve") == page.post(f"{page.queue}/plans", form) == first
    assert page.post(f"{first}/decline") == first
    showing(page, first, "being watched")
    assert ([it["letters"] for it in jobs(office)], len(office.consume())) == ([30], 1)


@pytest.mark.parametrize("waves", [{}, {"no_waves": "on"}])
def test_a_plan_that_was_also_approved_elsewhere_starts_no_second_job(office, waves):
    here, there = office.ui(), office.ui()
    form = {"intent": "redrive", "incident": office.incident} | waves
    mine, theirs = plan(here, form), plan(there, form)
    there.post(f"{theirs}/approve")
    showing(there, theirs, "Sent 30 letters" if waves else "being watched")
    here.post(f"{mine}/approve")
    assert "left out" in showing(here, mine, "No job was needed")
    assert (len(jobs(office)), len(office.consume())) == (1, 30 if waves else 1)


def test_going_on_from_a_page_that_is_behind_passes_no_later_wave(office):
    page = office.ui()
    address = plan(page, {"intent": "redrive", "incident": office.incident})
    page.post(f"{address}/approve")
    go_on = re.search(r'action="([^"]*/go-on)"', showing(page, address, "Wave 1 worked"))[1]
    at_once(lambda: page.post(go_on, {"wave": "1"}))
    showing(page, address, "Wave 2 worked")
    page.post(go_on, {"wave": "1"})
    assert [(it["handled"], it["waves_passed"]) for it in jobs(office)] == [(11, 1)]


def test_ctrl_c_pauses_the_job_and_the_terminal_carries_it_on(office):
    page = office.ui()
    form = {"intent": "redrive", "incident": office.incident, "limit": "1", "wait": "1h"}
    address = plan(page, form)
    plan(page, {"intent": "discard", "incident": office.incident})
    page.post(f"{address}/approve")
    showing(page, address, "being watched")
    assert page.interrupt() == 0
    (job,) = jobs(office)
    assert (job["state"], job["approved_by"], office.depth()) == ("paused", "ana", (29, 0))
    office.dlo("jobs", "go-on", job["id"])
    office.dlo("jobs", "continue", job["id"], "--yes")
    assert jobs(office)[0]["state"] == "ended"


def test_all_that_match_a_search_are_taken_and_a_declined_plan_stays_declined(office):
    page = office.ui()

    def search(**form):
        return page.post(f"{page.queue}/letters", form).split("=")[1]

    by_text = {"intent": "discard_found", "search": search(text="OrderPlaced")}
    assert page.request("POST", f"{page.queue}/plans", by_text).status == 400
    form = {"intent": "discard_found", "search": search(path="$.n >= 25")}
    declined = plan(page, form)
    page.post(f"{declined}/decline")
    assert "was not approved" in page.get(page.post(f"{declined}/approve")).text
    assert office.statuses() == {"open": 30}

    showing(page, page.post(f"{plan(page, form)}/approve"), "Discarded 5 letters")
    assert office.statuses() == {"open": 25, "discarded": 5}


def test_the_largest_body_can_be_edited_and_one_that_sqs_refuses_comes_back(office):
    body = "é\n" * 340_000
    (letter,) = office.send([body])
    office.sweep()
    page = office.ui()
    edit = f"{page.queue}/letters/{letter}/edit"
    refused = page.request("POST", edit, {"body": "typed\x00"})
    assert refused.status == 400 and "control character" in refused.text and "typed" in refused.text

    form = {"body": body.replace("\n", "\r\n") + "end", "to": office.source_name, "no_waves": "on"}
    address = page.post(edit, form)
    assert "<ins>end</ins>" in showing(page, address, "/approve")
    showing(page, page.post(f"{address}/approve"), "Sent 1 letter")
    assert [it["Body"] for it in office.consume()] == [body + "end"]


def test_a_tab_that_was_left_open_does_not_start_a_stopped_job_again(office):
    page, form = office.ui(), {"intent": "redrive", "incident": office.incident}
    first, second = plan(page, form), plan(page, form)
    showing(page, page.post(f"{first}/approve"), "being watched")
    page.post(f"{page.queue}/jobs/{jobs(office)[0]['id']}/stop")
    showing(page, first, "The job was cancelled")
    assert "out of date" in page.get(page.post(f"{second}/approve")).text
    assert (len(jobs(office)), len(office.consume())) == (1, 1)


def test_the_question_has_all_that_would_be_discarded(make_fast_office):
    office = make_fast_office(fifo=True)
    office.drop_orders(35)
    page = office.ui()
    form = {"intent": "discard", "incident": office.dlo_json("incidents")[0]["id"]}
    for limit, question in [
        ("", "Discard 10 letters, and up to 25 behind them?"),
        ("12", "Discard 10 letters, and up to 2 behind them?"),
        ("1", "Discard 1 letter?"),
    ]:
        assert question in page.get(plan(page, form | {"limit": limit})).text


def test_a_letter_that_was_discarded_while_it_was_edited_is_not_sent(office):
    letter = office.letters()[0]["message_id"]
    office.dlo("discard", office.name, "--message-id", letter, "--yes")
    page = office.ui()
    refused = page.request("POST", f"{page.queue}/letters/{letter}/edit", {"body": "mended"})
    assert refused.status == 400 and "is discarded now" in refused.text and "mended" in refused.text


def test_a_failure_is_shown_until_the_job_is_carried_on_elsewhere(office):
    page = office.ui()
    address = plan(page, {"intent": "redrive", "incident": office.incident, "no_waves": "on"})
    office.proxy.deny(lambda step: step == "SendMessageBatch")
    showing(page, page.post(f"{address}/approve"), "<code>sqs:SendMessage</code>")
    office.proxy.deny(lambda _step: False)
    office.dlo("jobs", "continue", jobs(office)[0]["id"], "--yes")
    text = page.get(address).text
    assert "30 of 30 sent" in text and "SendMessage" not in text
