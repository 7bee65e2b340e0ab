"""What only one tracker does."""

import json

import pytest

from harness.stand_ins import GitHub, GitLab, JiraCloud, JiraDataCenter
from harness.stand_ins.base import text_of


@pytest.fixture
def office(make_fast_office):
    return make_fast_office(mode="drain")


def more(office, count=1, **variables):
    """Sends letters and runs the sweep and `open-ticket`. Returns what was done, or the error."""
    if count:
        office.drop_orders(count)
    (report,) = office.run("open-ticket", **variables)["queues"]
    return report["error"] or [done["action"] for done in report["done"]]


def discard(office):
    office.dlo("discard", office.name, "--all", "--yes")


def test_jira_clouds_anonymous_answers_are_a_refused_secret(office):
    jira = office.use(JiraCloud)
    jira.answers_to_lose = 1
    more(office)
    office.pass_days(1)
    jira.token += "Expired"
    assert "Jira refused the secret" in more(office, 0), "and not that no ticket was found"
    jira.token = JiraCloud.token
    assert (more(office, 0), len(jira.issues)) == (["found"], 1)


@pytest.mark.parametrize("kind", [GitHub, GitLab])
def test_a_locked_ticket_is_replaced_once(office, slack, kind):
    tracker = office.use(kind)
    more(office)
    office.run("alarm-to-chat")
    tracker.issues[0].set_state("done")
    tracker.issues[0].is_locked = True
    assert (more(office)[-1], more(office, 0)) == ("opened", [])
    office.run("alarm-to-chat")
    assert tracker.issues[0].url in tracker.issues[1].text
    assert "It is back" in slack.texts()[-1] and tracker.issues[1].url in slack.texts()[-1]

    for count, last_action in [(20, "opened"), (200, "left_alone")]:
        tracker.issues[-1].is_locked = True
        assert more(office, count)[-1] == last_action


@pytest.mark.parametrize("access", ["none", "read"])
def test_a_ticket_that_moves_out_of_a_github_tokens_reach_is_replaced(office, github, access):
    more(office)
    github.move(github.issues[0])
    github.elsewhere = access
    assert (more(office), github.issues[-1].project) == (["opened"], github.project)


def test_jira_is_given_the_resolution_that_its_screen_requires(office):
    jira = office.use(JiraDataCenter)
    jira.asks_for_resolution = True
    more(office)
    discard(office)
    assert (more(office, 0, DLO_TRACKER_CLOSE="true")[-1], jira.issues[0].state) == (
        "closed",
        "done",
    )
    assert more(office)[-1] == "reopened"

    jira.lacks_permissions = ["TRANSITION_ISSUES"]
    discard(office)
    more(office, 0, DLO_TRACKER_CLOSE="true")
    assert "state could not be changed" in text_of(jira.issues[0].comments[-1])


def test_a_renamed_gitlab_project_is_written_to_by_its_number(office):
    gitlab = office.use(GitLab)
    more(office)
    # An earlier release recorded the path.
    key = office.ledger_key("tickets")
    office.write(key, office.read(key).replace(b'"project":"278"', b'"project":"acme/shop"'))
    gitlab.is_renamed = True
    office.send_orders(1, kind="Refund")
    assert more(office, 9) == ["refreshed", "commented", "opened"]
    claims = (state["claim"] for state in office.ledger("tickets")["incidents"].values())
    assert [claim["ticket"]["project"] for claim in claims] == ["278", "278"]


def test_on_gitlab_the_status_declines_and_a_part_of_a_label_does_not(office):
    gitlab = office.use(GitLab)
    gitlab.has_statuses, gitlab.labels = True, ["order-cancellation", "duplicate charges"]
    more(office)
    for state, last_action in [("done", "reopened"), ("declined", "left_alone")]:
        gitlab.issues[0].set_state(state)
        assert more(office)[-1] == last_action


def test_a_jira_in_another_language_is_set_up_by_names_or_ids(office):
    jira = office.use(JiraCloud)
    jira.issue_types, jira.resolutions = {"10002": "タスク"}, {"10": "対応しない", "11": "完了"}
    jira.asks_for_resolution = True
    assert "set `TRACKER_ISSUE_TYPE`" in more(office)
    settings = {
        "TRACKER_ISSUE_TYPE": "10002",
        "TRACKER_CLOSE_RESOLUTION": "完了",
        "TRACKER_CLOSE": "1",
    }
    office.environment["DLO_SETTINGS"] = json.dumps(settings)
    assert more(office, 0) == ["opened"]
    discard(office)
    assert (more(office, 0)[-1], jira.issues[0].state) == ("closed", "done")

    jira.issues[0].set_state("declined")
    for declined in ["対応しない", "10"]:
        assert more(office, DLO_TRACKER_DECLINED=declined) == ["left_alone"]


def test_a_data_centers_retry_after_of_zero_asks_for_nothing(office):
    jira = office.use(JiraDataCenter)
    more(office)
    jira.lacks_permissions = ["EDIT_ISSUES"]
    before = jira.requests
    assert "403" in more(office)
    assert (jira.requests - before, office.ledger("tickets")["failure"]["retry_at"]) == (2, None)

    jira.refusals.extend([jira.rate_limit(0)] * 3)
    assert "429" in more(office, 0, seconds=20)
    assert len(jira.refusals) == 2 and office.ledger("tickets")["failure"]["retry_at"]


def test_jiras_watchers_get_few_mails_and_the_counts_still_catch_up(office):
    jira = office.use(JiraCloud)
    assert [more(office) for _ in range(4)] == [["opened"], ["refreshed"], [], []]
    office.pass_days(1)
    assert (more(office, 0), more(office, 0)) == (["refreshed"], [])
    assert jira.edits == 2 and "4 letters" in jira.issues[0].text
