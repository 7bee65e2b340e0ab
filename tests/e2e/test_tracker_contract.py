"""One suite for every tracker."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from events import batch, failed
from harness import specs
from harness.serving import Response
from harness.stand_ins import GitHub, GitHubApp, GitLab, JiraCloud, JiraDataCenter
from harness.stand_ins.base import text_of


@pytest.fixture(params=[GitHub, GitHubApp, GitLab, JiraCloud, JiraDataCenter])
def tracker(request, office):
    with request.param() as server:
        office.connect(server)
        yield server


def more(office, count=1, **variables):
    """Sends letters and runs the sweep and `open-ticket`. Returns what was done."""
    office.drop_orders(count)
    (report,) = office.run("open-ticket", **variables)["queues"]
    assert report["error"] is None
    return [done["action"] for done in report["done"]]


def test_counts_are_refreshed_and_edits_are_kept(office, tracker):
    assert more(office, 2) == ["opened"]
    (issue,) = tracker.issues
    issue.add_note("Looking into it")
    assert more(office) == ["refreshed"]
    assert ("3 letters" in issue.text, "2 letters" in issue.text) == (True, False)

    issue.edit("Next steps", "Do not redrive")
    # Each edit of a Jira issue is an e-mail, so there the counts wait for the next news.
    assert more(office) == ([] if isinstance(tracker, JiraDataCenter) else ["refreshed"])
    assert more(office, 16) == ["refreshed", "commented"]
    assert all(text in issue.text for text in ["Looking into it", "Do not redrive", "20 letters"])
    assert (issue.text.count("Latest counts"), "4 letters" in issue.text) == (1, False)
    assert "tenfold" in text_of(issue.comments[0])
    assert office.run("open-ticket")["queues"][0]["done"] == []


def test_a_closed_ticket_is_reopened_replaced_or_left_alone(office, tracker, slack):
    more(office, 3)
    office.run("alarm-to-chat")
    (issue,) = tracker.issues
    issue.set_state("done")
    assert (more(office)[-1], issue.state) == ("reopened", "open")
    office.run("alarm-to-chat")
    assert [it["text"].split(":")[0] for it in slack.messages] == ["New", "It is back"]
    assert issue.url in slack.texts()[1]

    issue.set_state("done")
    issue.closed_at -= timedelta(days=31)
    assert more(office) == ["opened"]
    assert issue.url in json.dumps(tracker.issues[1].body)

    tracker.issues[1].set_state("declined")
    assert (more(office), tracker.issues[1].state) == (["left_alone"], "declined")


def test_a_moved_or_deleted_ticket_is_followed_or_replaced_once(office, tracker):
    more(office, 3)
    tracker.move(tracker.issues[0])
    more(office)
    assert "4 letters" in tracker.issues[-1].text
    before = len(tracker.issues)
    for _ in range(3):
        tracker.issues[-1].is_deleted = True
        more(office)
    # On GitLab the move has used up the one replacement.
    assert len(tracker.issues) - before == (0 if isinstance(tracker, GitLab) else 1)


def test_a_ticket_is_closed_only_by_choice_when_its_letters_have_left(office, tracker):
    for may_close, state in [("false", "open"), ("Yes", "done")]:
        more(office, 2)
        office.sqs.purge_queue(QueueUrl=office.dlq)
        more(office, 0, DLO_TRACKER_CLOSE=may_close)
        assert tracker.issues[0].state == state
    assert "2 letters left the queue, cause unknown" in text_of(tracker.issues[0].comments[-1])


def test_one_ticket_despite_a_lost_answer_a_lagging_search_and_five_runs(office, tracker):
    office.drop_orders(1)
    nudge = batch({"nudge": office.name})
    tracker.answers_to_lose, tracker.is_lagging = 1, True
    with ThreadPoolExecutor(5) as pool:
        reports = list(pool.map(lambda _: office.run("open-ticket", nudge), range(5)))
    assert [failed(report) for report in reports] == [["m0"]] * 5
    tracker.is_lagging = False
    (claim,) = (state["claim"] for state in office.ledger("tickets")["incidents"].values())
    began, settled = (
        datetime.fromisoformat(claim["attempt"][f"{it}_at"]) for it in ["started", "settled"]
    )
    minutes = {"jira": 10, "jira-dc": 3}.get(tracker.kind, 1)
    assert (settled - began) // timedelta(minutes=1) == minutes, "as long as its search can lag"
    assert (more(office, 0), len(tracker.issues)) == (["found"], 1)


def test_a_pause_is_obeyed_within_the_deadline_or_left_to_a_later_run(office, tracker):
    office.drop_orders(1)
    tracker.refusals.append(tracker.rate_limit(1))
    office.run("open-ticket")
    assert len(tracker.issues) == 1

    office.drop_orders(1, kind="OrderRefunded")
    tracker.refusals.append(tracker.rate_limit(600))
    requests = tracker.requests
    for _ in range(2):
        office.run("open-ticket")
    assert (tracker.requests - requests, len(tracker.issues)) == (1, 1)
    failure = office.ledger("tickets")["failure"]
    assert failure["retry_at"] > time.strftime("%FT%T", time.gmtime(time.time() + 500))


def test_a_refusal_reaches_chat_without_the_secret_and_the_ticket_follows(office, tracker, slack):
    office.drop_orders(1)
    act = tracker.act
    tracker.act = lambda request: Response.of_json(
        422, ["Not today", request.headers["Authorization"] or request.headers["PRIVATE-TOKEN"]]
    )
    function = office.function("open-ticket")
    said = json.dumps(function.invoke()) + function.log() + json.dumps(office.ledger("tickets"))
    office.run("alarm-to-chat")
    assert "[secret]" in said
    assert all(part not in said + slack.texts()[0] for part in ["standIn", "Ym90QG", "eyJ"])

    tracker.act = act
    function.invoke()
    office.run("alarm-to-chat")
    announcement, follow_up = slack.texts()
    assert "Not today" in announcement
    assert tracker.issues[0].url in follow_up


def test_hostile_and_huge_text_stays_text_and_fits(office, tracker, snapshot):
    office.drop_hostile()
    more(office, 0, DLO_PAYLOAD="masked")
    (issue,) = tracker.issues
    assert (issue.state, issue.title[-1]) == ("open", "…")
    snapshot(tracker.kind, office, [issue.title, issue.body])


def test_labels_assignee_type_and_fields_are_settings(office, tracker):
    tracker.required_fields = ["milestone"]
    settings = {
        "LABELS": "dlq, ops",
        "ASSIGNEE": "42",
        "ISSUE_TYPE": "Incident",
        "FIELDS": '{"milestone": 7}',
    }
    more(office, **{f"DLO_TRACKER_{name}": value for name, value in settings.items()})
    label = f"dlo-{next(iter(office.incidents()))}"
    jira = {"labels": ["dlq", "ops", label], "issuetype": {"name": "Incident"}}
    expected = {
        "github": {"labels": ["dlq", "ops"], "assignees": ["42"], "type": "Incident"},
        "gitlab": {"labels": "dlq,ops", "assignee_id": 42, "issue_type": "incident"},
        "jira": jira | {"assignee": {"accountId": "42"}},
        "jira-dc": jira | {"assignee": {"name": "42"}},
    }[tracker.kind] | {"milestone": 7}
    assert {name: tracker.issues[0].fields[name] for name in expected} == expected


def test_a_ticket_is_made_without_an_assignee_who_has_left(office, tracker, slack):
    assert more(office, DLO_TRACKER_ASSIGNEE="7") == ["opened"]
    office.run("alarm-to-chat")
    (issue,) = tracker.issues
    assert not any("assignee" in name for name in issue.fields)
    assert all("would not take" in it for it in [text_of(issue.comments[0]), *slack.texts()])


def test_the_vendors_descriptions_refuse_what_is_wrong():
    path = "/repos/acme/shop/issues"
    assert specs.github_problems("POST", path, {}, {"title": "a"}) == []
    assert specs.github_problems("POST", path, {}, {"title": "a", "labels": "dlq"})
    assert specs.github_problems("PATCH", f"{path}/1", {}, {"state_reason": "done"})
    assert specs.github_problems("GET", path, {"state": "any"}, None)

    def document(text):
        paragraph = {"type": "paragraph", "content": [{"type": "text", "text": text}]}
        return {"type": "doc", "version": 1, "content": [paragraph]}

    assert specs.adf_problems(document("a")) == []
    assert specs.adf_problems(document(""))
