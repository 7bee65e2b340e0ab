"""Trackers and chat behind a proxy that gives up on a request which then takes effect."""

import pytest

from harness.serving import Response
from harness.stand_ins import GitHub, GitHubApp, GitLab, JiraCloud, JiraDataCenter


@pytest.mark.parametrize("status", [408, 503])
@pytest.mark.parametrize("service", [GitHub, GitHubApp, GitLab, JiraCloud, JiraDataCenter])
def test_a_ticket_that_was_created_is_found_and_not_created_again(office, service, status):
    tracker = office.cleanup.enter_context(service())
    office.connect(tracker)
    office.drop_orders(1)
    tracker.answers_to_lose, tracker.proxy_answer = 3, Response(status, b"upstream timed out")
    office.run("open-ticket")
    (report,) = office.run("open-ticket")["queues"]
    assert len(tracker.issues) == 1
    assert [done["action"] for done in report["done"]] == ["found"]


def test_a_comment_in_doubt_is_not_sent_again_in_the_same_run(office, github):
    office.drop_orders(1)
    office.run("open-ticket")
    office.drop_orders(20)
    act = github.act

    def time_out_on_comments(request):
        response = act(request)
        return Response(503) if request.route.endswith("/comments") else response

    github.act = time_out_on_comments
    (report,) = office.run("open-ticket")["queues"]
    assert ("503" in report["error"], len(github.issues[0].comments)) == (True, 1)


def test_a_post_in_doubt_is_repeated_rather_than_dropped(office, slack):
    office.drop_orders(1)
    slack.refusals.append(Response(503, headers={"Retry-After": "1"}))
    office.run("alarm-to-chat", DLO_TRACKER="")
    assert len(slack.messages) == 1
