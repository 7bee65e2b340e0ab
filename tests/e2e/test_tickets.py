import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from markdown_it import MarkdownIt
from race import Race

from harness.function import InvocationError


def test_a_ticket_says_what_broke_and_keeps_the_payload_to_itself(office, github):
    error = {"DataType": "String", "StringValue": "no account for ana@example.org"}
    letters = [{"type": "OrderPlaced", "card": "sesame"}] * 3
    office.send(letters, queue=office.source, MessageAttributes={"ErrorMessage": error})
    office.fail_everything()
    office.sweep()
    office.run("open-ticket")

    (issue,) = github.issues
    (incident,) = office.incidents()
    assert issue.title == f"{office.source_name}: OrderPlaced fails with no account for [email]"
    for fact in ["3 letters", office.name, "account 000000000000, us-east-1", "in 13 days"]:
        assert fact in issue.text
    for fact in ["card: string", f"s3://{office.bucket}/letters/", incident, "console.aws.amazon"]:
        assert fact in issue.text
    assert "sesame" not in issue.text
    assert "ana@" not in issue.text


def test_letters_out_of_reach_are_counted_in_the_ticket_and_in_chat(make_office, github, slack):
    office = make_office(fifo=True)
    office.send_orders(17)
    office.sweep()
    office.run("open-ticket")
    office.run("alarm-to-chat")
    for text in [github.issues[0].text, slack.texts()[-1]]:
        assert "7 letters in this queue could not be reached" in text
        assert "drain" in text


def test_repeated_and_concurrent_runs_open_no_second_ticket(office, github):
    office.send_orders(2)
    office.send_orders(1, kind="OrderRefunded")
    office.sweep()
    race = Race(office.proxy, "PUT tickets", runs=5)
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda _: office.run("open-ticket"), range(5)))
    assert sorted(race.statuses) == [200, 412, 412, 412, 412]
    office.run("open-ticket")
    assert len(github.issues) == 2


def test_the_consumers_logged_error_is_quoted_and_masked(office, github):
    logs, group = office.aws.client("logs"), f"/aws/lambda/{office.source_name}"
    (letter,) = office.send_orders(1, queue=office.source)
    office.fail_everything()
    logs.create_log_group(logGroupName=group)
    logs.create_log_stream(logGroupName=group, logStreamName="s")
    lines = [
        f"received {letter}",
        "ERROR other: ValueError",
        f"ERROR {letter} KeyError: 'sku' of a@example.org",
    ]
    events = [{"timestamp": int(time.time() * 1000), "message": line} for line in lines]
    logs.put_log_events(logGroupName=group, logStreamName="s", logEvents=events)
    office.sweep(DLO_LOG_GROUP=group)
    office.run("open-ticket")
    (issue,) = github.issues
    assert issue.title.endswith("OrderPlaced fails with KeyError 'sku' of [email]")
    assert "maxReceiveCount is 1" in issue.text


def test_rendered_markdown_has_nothing_live_but_our_own_links(office, github):
    office.drop_hostile()
    office.run("open-ticket", DLO_PAYLOAD="masked")
    page = MarkdownIt().render(github.issues[0].text.split("\n", 1)[1])
    outside_code = re.sub(r"<code.*?</code>", "", page, flags=re.DOTALL)
    assert set(re.findall(r"<(\w+)", page)) == {"p", "strong", "pre", "code", "ul", "li", "h3", "a"}
    assert not re.search(r"@user|#1|evil|/close", outside_code)


def test_a_rotated_token_is_picked_up_without_a_restart(office, github):
    function = office.function("open-ticket")
    for kind in ["OrderPlaced", "OrderRefunded"]:
        github.token += "-rotated"
        office.rotate("DLO_TRACKER_SECRET", github.token)
        office.send_orders(1, kind=kind)
        office.sweep()
        function.invoke()
    assert len(github.issues) == 2


def test_a_token_in_the_wrong_variable_is_refused_and_not_shown(office):
    wrong = {
        "DLO_TRACKER_SECRET": "ghp_pastedHere",
        "DLO_TRACKER_URL": "http://github.example",
        "DLO_TRACKER_PROJECT": "shop",
    }
    with pytest.raises(InvocationError) as error:
        office.run("open-ticket", **wrong)
    assert all(f"`{name}`" in str(error.value) for name in wrong)
    assert "pastedHere" not in str(error.value)
