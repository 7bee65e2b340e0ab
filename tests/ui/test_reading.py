"""Understanding an outage in the browser, on the playground."""

import base64
import json
import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from demo.playground import history
from demo.playground.shop import busy

HOSTILE = "</pre></textarea><script>alert(1)</script><img src=x onerror=alert(2)>\"'&amp;\u202e"


def test_from_the_overview_to_a_letter_and_its_story(shop, visit):
    visitor = visit(shop.environment)
    page = visitor.page
    assert page.url == f"{visitor.served.url}/"
    rows = page.locator("#incidents tbody tr")
    expect(rows.first).to_contain_text(
        re.compile("TemplateNotFound.*expiring.*37.*growth.*#", re.S)
    )
    expect(rows.nth(1)).to_contain_text(re.compile("KeyError.*arriving.*240.*payments", re.S))
    visitor.sees(re.compile(r"orders-dlq.*255.*ago \d{4}-.* UTC", re.S), "#queues")
    visitor.check("overview")

    visitor.follow("KeyError")
    visitor.sees("KeyError: '\u2039currency\u203a'", "#cause")
    visitor.sees("after a deployment", "#cause")
    visitor.sees("A sweep opened the incident", "#history")
    assert page.locator("#arrivals rect").count() > 20
    visitor.check("incident")
    visitor.follow("Whole timeline")
    visitor.sees("The ticket was opened")
    visitor.check("timeline")
    visitor.follow("Back to the incident")

    visitor.follow("Search and choose")
    expect(page.locator("#letters tbody tr")).to_have_count(50)
    visitor.check("letters")
    page.get_by_label("Text").fill("ORD-1017")
    visitor.press("Search")
    expect(page.locator("#letters tbody tr")).to_have_count(1)
    page.reload()
    page.locator("#letters tbody a").click()
    visitor.sees('"order_id": "ord-1017"', "#payload")
    visitor.sees("Now open", "#story")
    visitor.check("letter")
    assert not [it for it in visitor.addresses if "ord-1017" in it.lower()]

    visitor.follow("orders-dlq")
    expect(page.locator("#incidents tbody tr")).to_have_count(3)
    visitor.check("queue")


def test_the_other_sections(shop, visit):
    visitor = visit(shop.environment)
    visitor.follow("Find a letter")
    visitor.page.get_by_role("textbox").fill("reader7@example.org")
    visitor.press("Find")
    visitor.sees("in emails-dlq")
    visitor.check("trace")
    visitor.page.locator("main h2 a").click()
    visitor.sees("unwrapped from SNS", "#payload")
    visitor.sees("ErrorMessage", "#attributes")

    visitor.follow("Jobs")
    visitor.sees("There are none yet")
    visitor.check("no-jobs")
    visitor.follow("Report")
    visitor.sees("299 letters in 6 incidents")
    visitor.check("report")
    with visitor.page.expect_download() as download:
        visitor.follow("Download as CSV")
    assert "orders-dlq,payments" in download.value.path().read_text()
    visitor.follow("Doctor")
    visitor.sees("emails-dlq", "#findings")
    visitor.check("doctor")
    visitor.page.goto(f"{visitor.served.url}/queues/default/orders-dlq/incidents/ffff0000")
    visitor.sees("No incident's id starts with ffff0000")
    visitor.check("problem")


def test_binary_and_large_bodies_can_be_read_and_saved(shop, visit):
    visitor = visit(shop.environment)
    page = visitor.page
    bodies = {it["message_id"]: it["body"] for it in shop.cloud.archived("archive")}

    def saved(name):
        with page.expect_download() as download:
            visitor.follow(name)
        return download.value.path().read_bytes()

    visitor.follow("binary")
    page.locator("#letters tbody a").first.click()
    visitor.sees("00000000: 0896 0112 0a65 7870 6f72 742d", "#payload")
    visitor.check("binary-letter")
    body = bodies[page.locator("h1 .id").inner_text()]
    assert saved("Download the payload") == base64.b64decode(body)

    visitor.follow("Overview")
    visitor.follow("MemoryError")
    page.locator("#letters tbody a").first.click()
    visitor.sees("These are the first 32,768 bytes", "#body")
    visitor.check("large-letter")
    body = bodies[page.locator("h1 .id").inner_text()]
    assert saved("Download the body") == body.encode()
    visitor.follow("Show all")
    visitor.sees("sku-029999", "#body")


def test_a_letters_text_stays_text_on_every_page(shop, visit):
    letter = history.letter(
        "refunds", json.dumps({"type": "<b>x", HOSTILE: 1}), datetime.now(UTC), error=HOSTILE
    )
    plain = history.letter("refunds", f"\n{HOSTILE}", datetime.now(UTC), note=HOSTILE)
    shop.cloud.restore("refunds-dlq", [letter, plain])
    shop.run_functions()
    visitor = visit(shop.environment)
    page, queue = visitor.page, f"{visitor.served.url}/queues/default/refunds-dlq"

    def is_inert():
        return page.locator("main :is(script, img, b)").count() == 0

    assert is_inert()
    visitor.follow("<b>x")
    visitor.sees("</pre></textarea>", "#cause")
    assert is_inert()
    page.goto(f"{queue}/letters")
    page.get_by_label("Text").fill(HOSTILE)
    visitor.press("Search")
    expect(page.locator("#letters tbody tr")).to_have_count(2)
    assert (is_inert(), page.get_by_label("Text").input_value()) == (True, HOSTILE)
    page.goto(f"{queue}/letters/{plain['message_id']}")
    shown = page.get_by_label("Raw body").text_content()
    assert (is_inert(), shown) == (True, plain["body"].replace("\u202e", "\\u202e"))
    visitor.follow("Edit, then redrive")
    assert page.get_by_label("Body").input_value() == plain["body"]
    page.get_by_label("Attribute note").fill(f"{HOSTILE}<b>")
    visitor.press("Show the differences")
    visitor.sees("<b>", "ins")
    assert is_inert()
    assert not [it for it in visitor.addresses if "alert" in it]


def test_the_overview_follows_new_letters_and_says_when_it_cannot(shop, visit):
    visitor = visit(shop.environment)
    link = visitor.page.get_by_role("link", name="KeyError")
    link.focus()
    with busy(shop):
        visitor.sees(re.compile(r"KeyError[^#]*\b24[1-9]\b"), "#incidents")
    expect(link).to_be_focused()
    assert visitor.served.interrupt() == 0
    visitor.sees("dlo ui has stopped", "#status")
