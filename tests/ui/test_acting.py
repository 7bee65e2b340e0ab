"""Recovering in the browser, on the playground."""

import json
import re
import subprocess

from playwright.sync_api import expect

from demo.playground import function
from demo.playground.shop import busy
from harness.paths import binary


def start_dlo(shop, *arguments):
    command = [binary("dlo"), *arguments]
    return subprocess.Popen(command, env=shop.environment, stdout=subprocess.PIPE, text=True)


def dlo(shop, *arguments):
    return start_dlo(shop, *arguments).communicate(timeout=120)[0]


def incident_of(shop, error):
    incidents = json.loads(dlo(shop, "incidents", "--all", "--json"))
    return next(it for it in incidents if error in it["title"])


def jobs(shop):
    return json.loads(dlo(shop, "jobs", "--all", "--json"))


def sent_to_orders(shop):
    sqs = shop.cloud.client("sqs")
    url = sqs.get_queue_url(QueueName="orders")["QueueUrl"]
    received = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, WaitTimeSeconds=2)
    return [it["Body"] for it in received.get("Messages", [])]


def test_a_redrive_stops_until_the_consumer_is_fixed_and_then_goes_in_waves(shop, visit):
    visitor = visit(shop.environment)
    page = visitor.page

    def redrive():
        visitor.follow("Overview")
        visitor.follow("KeyError")
        page.get_by_text("Options of the redrive").click()
        page.get_by_label("Watch each wave for").fill("20s")
        visitor.press("Redrive…")
        page.get_by_role("button", name=re.compile(r"Redrive \d+ letters")).dblclick()

    with busy(shop):
        redrive()
        visitor.sees("the failure is not fixed", "#outcome")
        visitor.check("job-failed")
        function.set_knows_francs(True)
        redrive()
        visitor.press("Wave 1 worked")
        visitor.sees("Wave 2 worked")
        page.reload()
        visitor.sees(re.compile(r"11 of 2\d\d sent"))
        visitor.check("job")
        visitor.press("Wave 2 worked")
        visitor.press("Wave 3 worked")
        visitor.press("Wave 4 worked")
        visitor.sees(re.compile(r"Sent 2\d\d letters"), "#outcome")
    assert [it["ending"] for it in jobs(shop)] == ["done", "came_back"]
    visitor.follow("orders-dlq")
    visitor.follow("KeyError")
    visitor.sees("came back", "#arrivals")
    visitor.sees("oncall redrove 1 letter to orders", "#history")
    visitor.check("incident-redriven")


def test_a_job_of_the_terminal_is_seen_continued_and_stopped_here(shop, visit):
    incident = incident_of(shop, "CardDeclined")["id"]
    terminal = start_dlo(shop, "redrive", "--incident", incident, "--yes", "--canary-wait", "5m")
    visitor = visit(shop.environment)
    visitor.sees("1 of 12 sent")
    visitor.check("overview-with-job")
    visitor.follow("Redrive ")
    visitor.sees("being watched")
    terminal.terminate()
    assert terminal.wait(60) == 130
    visitor.press("Continue…")
    visitor.sees("This continues job", "#plan")
    visitor.press("Continue job")
    visitor.press("Wave 1 worked")
    visitor.sees("Wave 2 worked")
    visitor.follow("Stop…")
    visitor.check("stop")
    visitor.press("Stop the job")
    visitor.sees("cancelled", "#state")
    assert [(it["handled"], it["ending"]) for it in jobs(shop)] == [(11, "cancelled")]
    visitor.follow("Jobs")
    visitor.sees("11 of 12 sent")
    visitor.check("jobs")


def test_an_edit_shows_its_differences_and_is_what_is_sent(shop, visit):
    visitor = visit(shop.environment)
    page = visitor.page
    visitor.follow("ZeroDivisionError")
    page.locator("#letters tbody a").first.click()
    visitor.follow("Edit, then redrive")
    original = page.get_by_label("Body").input_value()
    edited = original.replace('"quantity": 0', '"quantity":\n2')
    page.get_by_label("Body").fill(edited)
    page.get_by_text("Options of the redrive").click()
    visitor.check("edit")
    page.get_by_label("Letters a second").fill("fast")
    visitor.press("Show the differences")
    visitor.sees("Letters a second: expected a number", "#problem")
    page.get_by_label("Letters a second").fill("7")
    visitor.press("Show the differences")
    visitor.sees("$.quantity: 0 → 2", "#plan")
    expect(page.locator("ins")).to_have_text("2")
    visitor.check("plan-of-edit")

    visitor.press("Cancel")
    expect(page.get_by_label("Body")).to_have_value(edited)
    expect(page.get_by_label("Letters a second")).to_have_value("7")
    assert sent_to_orders(shop) == []
    visitor.press("Show the differences")
    visitor.press("Redrive 1 letter")
    visitor.sees("1 of 1 sent")
    assert sent_to_orders(shop) == [edited]


def test_without_scripts_letters_are_ticked_and_discarded_on_the_terminals_plan(shop, visit):
    visitor = visit(shop.environment, java_script_enabled=False)
    page = visitor.page
    visitor.follow("CardDeclined")
    visitor.follow("Search and choose")
    boxes = page.locator("input[name=letter]")
    ids = [boxes.nth(at).get_attribute("value") for at in (0, 3)]
    for at in (0, 3):
        boxes.nth(at).check()
    visitor.press("Discard the ticked")
    plan = page.locator("#plan").inner_text()
    assert (
        plan
        == dlo(shop, "discard", "orders-dlq", "--message-id", ",".join(ids), "--dry-run").strip()
    )
    visitor.press("Discard 2 letters")
    visitor.sees("Discarded 2 letters", "#outcome")
    discarded = dlo(shop, "letters", "--status", "discarded").splitlines()
    assert {json.loads(line)["message_id"] for line in discarded} == set(ids)


def test_an_incident_is_muted_and_unmuted_by_keyboard_alone(shop, visit):
    visitor = visit(shop.environment)
    page = visitor.page

    def choose(text):
        page.locator("main :is(a, button)", has_text=text).first.wait_for()
        page.keyboard.press("Tab")
        expect(page.get_by_text("Skip to the content")).to_be_focused()
        page.keyboard.press("Enter")
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.innerText").startswith(text):
                with page.expect_navigation():
                    page.keyboard.press("Enter")
                return
        raise AssertionError(f"Tab never reached {text}")

    choose("emails:")
    choose("Mute…")
    visitor.check("mute")
    assert incident_of(shop, "TemplateNotFound")["mute"] is None
    choose("Mute")
    assert incident_of(shop, "TemplateNotFound")["mute"]["by"] == "oncall"
    choose("Unmute")
    assert incident_of(shop, "TemplateNotFound")["mute"] is None
