"""`dlo doctor` and the functions check a tracker, chat and pager without posting."""

import json

import pytest

from events import alarm
from harness.stand_ins import (
    Discord,
    GitHub,
    GitHubApp,
    GitLab,
    JiraCloud,
    JiraDataCenter,
    PagerDuty,
    Slack,
    SlackBot,
    Teams,
)

TRACKERS = [GitHub, GitHubApp, GitLab, JiraCloud, JiraDataCenter]
JIRA_SETTINGS = {"ISSUE_TYPE": "incident", "ASSIGNEE": "42", "CLOSE_RESOLUTION": "done"}


@pytest.fixture
def office(make_fast_office):
    return make_fast_office()


def problems(office, **tracker_settings):
    env = {f"DLO_TRACKER_{name}": value for name, value in tracker_settings.items()}
    services = office.dlo_json("doctor", office.name, status=3, env=env)["services"]
    assert "standInSecret" not in json.dumps(services)
    return [
        f"{it['code']}: {it['problem']}. {it['fix']}" for one in services for it in one["problems"]
    ]


@pytest.mark.parametrize("kind", [*TRACKERS, Slack, SlackBot, Teams, Discord, PagerDuty])
def test_a_sound_service_passes_and_nothing_is_posted(office, kind):
    service = office.use(kind)
    assert (problems(office, **JIRA_SETTINGS), service.writes) == ([], 0)


@pytest.mark.parametrize("kind", [GitHub, GitLab, JiraCloud, JiraDataCenter, Slack, SlackBot])
def test_a_revoked_secret_is_named(office, kind):
    office.use(kind).token += "Rotated"
    assert [it.split(":")[0] for it in problems(office)] == ["secret_refused"]


@pytest.mark.parametrize("kind", [GitHub, GitLab, JiraCloud, JiraDataCenter])
def test_a_missing_project_issue_type_or_assignee_is_named(office, kind):
    project = office.use(kind).project.replace("acme", "acne").replace("OPS", "OOPS")
    (missing,) = problems(office, PROJECTS=project)
    assert missing.startswith("no_project") and project in missing
    assignee, issue_type = sorted(problems(office, ISSUE_TYPE="Outage", ASSIGNEE="7"))
    assert assignee.startswith("no_assignee") and "7" in assignee
    assert issue_type.startswith("no_issue_type") and "incident" in issue_type.lower()


@pytest.mark.parametrize(
    ("kind", "attribute", "value", "code", "named"),
    [
        (GitHub, "scopes", "gist, public_repo", "missing_scope", "scope repo"),
        (GitHub, "issues_permission", "none", "missing_scope", "permission Issues"),
        (GitHub, "repository", {"has_issues": False}, "no_issues", "turned off"),
        (GitHubApp, "issues_permission", "read", "missing_scope", "may not write"),
        (GitLab, "scopes", ["read_api"], "missing_scope", "scope api"),
        (GitLab, "access_level", 10, "missing_scope", "Reporter"),
        (JiraCloud, "lacks_permissions", ["ADD_COMMENTS"], "missing_scope", "Add comments"),
        (JiraCloud, "screen", ["description"], "missing_field", "labels"),
        (JiraDataCenter, "required_fields", ["components"], "required_field", "components"),
        (JiraDataCenter, "issue_types", {"3": "Aufgabe"}, "no_issue_type", "Aufgabe (3)"),
        (SlackBot, "scopes", ["channels:read"], "missing_scope", "chat:write"),
        (SlackBot, "channel", {"id": "C999"}, "no_channel", "no channel C123"),
        (SlackBot, "channel", {"id": "C123", "is_member": False}, "no_channel", "/invite"),
        (Discord, "token", "deleted", "no_channel", "deleted"),
    ],
)
def test_what_is_missing_is_named(office, kind, attribute, value, code, named):
    setattr(office.use(kind), attribute, value)
    (problem,) = problems(office)
    assert problem.startswith(code) and named in problem


def test_secrets_of_the_wrong_form_are_named_without_a_request(office):
    office.environment |= {
        "DLO_CHAT": "teams",
        "DLO_CHAT_WEBHOOK_URL": "https://acme.webhook.office.com/webhookb2/standInSecret",
        "DLO_PAGER_KEY": "u+standInSecret01234",
    }
    teams, pagerduty = problems(office)
    assert "switched off" in teams and "REST API key" in pagerduty
    assert "TRACKER_FIELDS" in problems(office, FIELDS="priority=high")[0]


def test_through_its_alias_a_function_only_checks(office, slack):
    function = office.function("alarm-to-chat")
    function.arn += ":check"
    (checkup,) = function.invoke(alarm(office.name))["services"]
    assert (checkup["service"], checkup["problems"], slack.messages) == ("Slack", [], [])
