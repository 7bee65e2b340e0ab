"""Listing and searching letters in `dlo ui`."""

import base64
import html
import json
import re

import pytest


def listed(page, address):
    """The message ids on each page, from this one to the last."""
    pages = []
    while address:
        reply = page.get(html.unescape(address))
        assert reply.status == 200, reply.text
        pages.append(re.findall(r'<a class="id" href="[^"]*">([^<]*)</a>', reply.text))
        address = next(iter(re.findall(r'href="([^"]*)" rel="next"', reply.text)), None)
    return pages


def found(page, **form):
    return [it for ids in listed(page, page.post(f"{page.queue}/letters", form)) for it in ids]


@pytest.fixture
def office(make_fast_office):
    return make_fast_office(mode="drain")


def test_pages_give_each_letter_once_and_newest_first_while_more_arrive(office):
    batches = []
    for size in (70, 1, 79):
        batches.append(set(office.flood([{"type": "A", "n": n} for n in range(size)])))
        office.sweep()
    page = office.ui()
    first = page.get(f"{page.queue}/letters").text
    office.flood([{"type": "A", "n": n} for n in range(30)])
    office.sweep()

    rest = listed(page, re.search(r'href="([^"]*)" rel="next"', first)[1])
    assert [len(ids) for ids in rest] == [50, 50]
    ids = re.findall(r'name="letter" value="([^"]*)"', first) + rest[0] + rest[1]
    assert [set(ids[:79]), set(ids[79:80]), set(ids[80:])] == batches[::-1]


def test_a_page_reads_only_its_own_part_of_a_large_index(office):
    (needle,) = office.flood([{"type": "Rare", "order": "ord-4711"}])
    office.sweep()
    office.aws.fill(office.name, 21_000)
    office.sweep(seconds=300, AWS_ENDPOINT_URL=office.aws.url)
    page = office.ui()
    assert len(office.keys(f"ledgers/queue={office.name}/index/")) >= 3

    largest, *_, rare = office.dlo_json("incidents")
    for incident in (largest, rare):
        office.proxy.steps.clear()
        assert '<a class="id"' in page.get(f"{page.queue}/incidents/{incident['id']}").text
        assert office.proxy.steps.count("GET index") <= 2
        assert office.proxy.steps.count("GET letters") <= 2
    assert found(page, text="ORD-4711") == [needle]


def test_letters_are_searched_by_text_path_time_and_status(office):
    wrapped = base64.b64encode(json.dumps({"type": "A", "name": "Zoë Quill"}).encode()).decode()
    small, large, encoded = office.send([{"type": "A", "n": 1}, {"type": "A", "n": 200}, wrapped])
    office.sweep()
    office.dlo("discard", office.name, "--message-id", small, "--yes")
    page = office.ui()
    assert found(page, text=" zoË quill\r\n") == [encoded]
    assert found(page, text=large.upper()) == [large]
    assert found(page, path="$.n > 100") == [large]
    assert found(page, status="Discarded") == [small]
    assert found(page, status="open", path="$.n") == [large]
    assert len(found(page, since="1H", until="today")) == 3
    assert found(page, until="1h") == []


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"path": "$.["}, "JSON path: expected a JSON path"),
        ({"since": "03/01/2026"}, "Sent since: expected"),
        ({"since": "1h", "until": "2h"}, "no letter could match"),
        ({"incident": "fff"}, "id starts with"),
        ({"text": "x" * 1001}, "longer than 1000"),
    ],
)
def test_a_mistake_is_named_and_the_form_keeps_what_was_typed(office, form, message):
    office.drop_orders(1)
    page = office.ui()
    reply = page.get(page.post(f"{page.queue}/letters", form))
    assert reply.status == 400 and message in reply.text
    assert all(f'value="{typed}"' in reply.text for typed in form.values())


def test_wrong_addresses_and_forms_get_a_page_that_says_so(office):
    (letter,) = office.drop_orders(1)
    page = office.ui()
    for address, message in [
        (f"{page.queue}/letters?search=abc", "search again"),
        (f"{page.queue}/letters?before=abc", "start from its first page"),
        (f"{page.queue}/letters/abc", "has the message id"),
        (f"{page.queue}/letters/{letter}/download/x", "not one that these pages make"),
        (f"{page.queue}/jobs/abc", "id starts with"),
        (f"/queues/other/{office.name}", "was not started with that"),
        ("/queues/default/a%20b", "queue"),
        ("/queues/default/nope", "is no queue"),
        ("/plans/abc", "no longer kept"),
        ("/report?since=soon", "Since: expected"),
    ]:
        reply = page.get(address)
        assert reply.status in (400, 404) and message in reply.text, address
        assert "</html>" in reply.text
    assert page.get(f"{page.queue}/letters/{letter}?segment=../../x").status == 200
    unticked = page.request("POST", f"{page.queue}/plans", {"intent": "discard"})
    assert unticked.status == 400 and "letter is ticked" in unticked.text


def test_an_erased_letter_and_a_lost_segment_are_told_as_such(office):
    (lost,) = office.drop_orders(1)
    office.delete(office.keys("letters/")[0])
    page = office.ui()
    assert "no longer has this letter" in page.get(f"{page.queue}/letters/{lost}").text
    assert "notice warn" in page.get(f"{page.queue}/letters").text

    (erased,) = office.send([{"type": "A", "name": "Quill"}])
    office.sweep()
    office.start_dlo("erase", "--text", "Quill", "--yes").wait(60)
    for address in (f"{page.queue}/letters", f"{page.queue}/letters/{erased}"):
        text = page.get(address).text
        assert "erased" in text and "Quill" not in text
    assert page.get(f"{page.queue}/letters/{erased}/download/body").status == 404


def test_the_overview_names_what_was_not_reached_and_queues_with_no_letter(make_fast_office):
    office = make_fast_office(fifo=True)
    office.send_orders(15)
    office.create_queue("idle-dlq")
    schedule = {"detail-type": "Scheduled Event"}
    office.run("archive-to-s3", schedule, DLO_QUEUES=f"{office.name},idle-dlq")
    text = office.ui().get("/").text
    assert "5 letters</strong>: a FIFO queue shows only the first 10" in text
    assert re.search(r"idle-dlq</a>.*no sweep has found a letter", text, re.S)
