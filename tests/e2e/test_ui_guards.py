"""Who may use `dlo ui`, and what it says when AWS will not let it."""

import re
import socket
from pathlib import Path

import pytest

from harness.serving import Response, free_port, wait_for
from harness.ui import Ui

SECRET = "ana.quill@example.org"


@pytest.fixture
def office(make_fast_office):
    office = make_fast_office()
    office.flood([{"type": "OrderPlaced", "email": SECRET}])
    office.sweep()
    return office


def pages_of(office, page):
    (letter,) = office.letters()
    letter_page = f"{page.queue}/letters/{letter['message_id']}"
    incident = f"{page.queue}/incidents/{letter['incident_id']}"
    return ["/", page.queue, incident, f"{page.queue}/letters", letter_page], incident


def test_it_listens_on_loopback_alone_at_the_port_that_is_given(office):
    port = free_port()
    page = office.ui("--port", str(port))
    assert re.fullmatch(rf"http://127\.0\.0\.1:{port}/\?token=[0-9a-f]{{32}}", page.link)
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [it[1] for it in sockets if it[1].endswith(f":{port:04X}") and it[3] == "0A"]
    assert listening == [f"0100007F:{port:04X}"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "leave out --port" in office.dlo("ui", "--no-open", "--port", port, status=1).stderr


def test_the_token_moves_into_a_cookie_and_nothing_is_shown_without_it(office):
    page = office.ui()
    link = page.link.removeprefix(page.url)
    opened = page.request("GET", link, Cookie="")
    assert (opened.status, opened.headers["Location"]) == (303, "/")
    assert {"HttpOnly", "SameSite=Strict"} <= set(opened.headers["Set-Cookie"].split("; "))
    assert link[-32:] not in page.cookie
    assert office.ui().link[-32:] != link[-32:]

    addresses, incident = pages_of(office, page)
    office.proxy.steps.clear()
    for cookie in ["", page.cookie[:-1], page.cookie.split("=")[0] + "="]:
        for address in [*addresses, "/?token=", f"/?token={'0' * 32}", "/assets/../report"]:
            reply = page.request("GET", address, Cookie=cookie)
            assert reply.status in (403, 404) and SECRET not in reply.text
        assert page.request("POST", f"{incident}/mute", Cookie=cookie).status == 403
    assert office.proxy.steps == []


def test_the_browser_is_given_a_link_that_works_once(office, tmp_path):
    opener = tmp_path / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    opener.chmod(0o755)
    process = office.start_dlo("ui", env={"PATH": str(tmp_path)})
    page = Ui(process)
    noted = tmp_path / "opened"
    given = wait_for("the browser", lambda: noted.exists() and noted.read_text().strip())
    assert given != page.link
    tries = [page.request("GET", given.removeprefix(page.url), Cookie="") for _ in range(2)]
    assert [reply.status for reply in tries] == [303, 403]


def test_another_host_or_origin_is_refused_and_a_get_changes_nothing(office):
    page = office.ui()
    _, incident = pages_of(office, page)
    port, before = page.host.split(":")[1], office.objects()
    for host in [f"rebound.example:{port}", f"localhost:{port}", "127.0.0.1", f"{page.host}.x"]:
        assert page.request("GET", "/", Host=host).status == 403
        assert page.request("GET", page.link.removeprefix(page.url), Host=host).status == 403
    for origin in ["https://other.example", "null", "http://127.0.0.1:1", f"https://{page.host}"]:
        assert page.request("POST", f"{incident}/mute", Origin=origin).status == 403
    assert page.request("GET", "/doctor", Sec_Fetch_Site="same-site").status == 403
    for action in [f"{incident}/unmute", f"{page.queue}/plans?intent=discard", "/peeks"]:
        assert page.request("GET", action).status == 405
    assert page.request("GET", f"{incident}/mute?length=1h").status == 200
    assert office.objects() == before


def test_every_answer_has_the_policy_and_is_not_cached(office):
    page = office.ui()
    addresses, _ = pages_of(office, page)
    download = f"{addresses[-1]}/download/body"
    replies = [page.get(it) for it in [*addresses, download, "/nowhere", "/assets/live.js"]]
    for reply in [*replies, page.request("GET", "/", Cookie="")]:
        policy = reply.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
        assert reply.headers["Cache-Control"] == "no-store"
    assert page.get(download).headers["Content-Disposition"].startswith("attachment")


def test_read_only_has_no_actions_and_writes_nothing(office):
    page = office.ui("--read-only")
    addresses, incident = pages_of(office, page)
    office.proxy.steps.clear()
    for address in addresses:
        reply = page.get(address)
        assert reply.status == 200
        assert not re.search("Redrive…|Discard|Mute|Edit,|checkbox", reply.text)
    form = {"intent": "discard", "incident": incident[-10:], "body": "x"}
    for action in [f"{incident}/mute", f"{page.queue}/plans", f"{addresses[-1]}/edit"]:
        refused = page.request("POST", action, form)
        assert refused.status == 404 and "--read-only" in refused.text
    assert all(step.startswith("GET") for step in office.proxy.steps)


def test_a_search_leaves_its_text_in_no_address_and_no_log(office):
    page = office.ui()
    for form in [f"{page.queue}/letters", "/trace"]:
        address = page.post(form, {"text": SECRET, "path": f"$.email == '{SECRET}'"})
        assert re.fullmatch(rf"{form}\?search=[0-9a-f]{{32}}", address)
        links = re.findall(r'(?:href|action)="([^"]*)"', page.get(address).text)
        assert any("/letters/" in it for it in links) and not any("quill" in it for it in links)
    assert page.interrupt() == 0
    assert "quill" not in page.process.stdout.read() + page.process.stderr.read()


def test_denied_and_expired_credentials_give_the_fix_and_new_ones_are_taken_up(office, tmp_path):
    saved = tmp_path / "credentials"
    saved.write_text("")
    page = office.ui("--profile", "oncall", AWS_SHARED_CREDENTIALS_FILE=str(saved))
    assert "no usable AWS credentials" in page.get("/").text
    page.queue = page.queue.replace("default", "oncall")
    addresses, _ = pages_of(office, page)

    def expire(_step, request, forward):
        if "Credential=old/" not in request.headers["Authorization"]:
            return forward()
        return Response(400, b"<Error><Code>ExpiredToken</Code><Message>no</Message></Error>")

    office.proxy.intercept = expire
    saved.write_text("[oncall]\naws_access_key_id=old\naws_secret_access_key=test\n")
    for address in [*addresses, "/jobs", "/report"]:
        reply = page.get(address)
        assert reply.status == 502 and "<code>aws sso login</code>" in reply.text
    saved.write_text("[oncall]\naws_access_key_id=new\naws_secret_access_key=test\n")
    assert page.get("/").status == 200

    office.proxy.deny(lambda step: step == "GET letters")
    incident, letter = page.get(addresses[2]), page.get(addresses[-1])
    assert (incident.status, letter.status) == (200, 502)
    assert all("<code>s3:GetObject</code>" in it.text for it in (incident, letter))


@pytest.mark.parametrize(
    ("code", "message"), [("ExpiredToken", "aws sso login"), ("Throttling", "be looked for")]
)
def test_a_failure_to_look_for_the_stack_is_not_taken_for_its_absence(office, code, message):
    refusal = f"<ErrorResponse><Error><Code>{code}</Code></Error></ErrorResponse>".encode()
    office.proxy.intercept = lambda *_: Response(400, refusal)
    office.proxy.steps.clear()
    reply = office.ui(office.name, DLO_BUCKET="", AWS_MAX_ATTEMPTS="1").get("/")
    assert reply.status == 502 and message in reply.text
    assert set(office.proxy.steps) == {"POST bucket"}
