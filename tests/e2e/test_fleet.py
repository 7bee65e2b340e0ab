"""Many queues, found by pattern or tag."""

import json

from events import alarm, batch, sample
from harness.serving import Response
from harness.stand_ins import Slack


def tag(office, url, **tags):
    office.sqs.tag_queue(QueueUrl=url, Tags={f"dlo:{name}": value for name, value in tags.items()})


def test_queues_are_found_by_pattern_and_by_tag_with_no_restart(office):
    function = office.function(
        "archive-to-s3", DLO_QUEUES=f"{office.source_name}*", DLO_WATCH_TAGGED="true"
    )

    def swept(event=None):
        names = {it["queue"] for it in function.invoke(event)["queues"]}
        return {name for name in names if office.source_name in name}

    office.send_orders(1, queue=office.source)
    assert swept() == {office.name}, "the source matches too, and is left alone"
    late = office.create_queue(name := f"late-{office.source_name}")
    assert swept(alarm(name)) == set()
    tag(office, late, watch="True")
    assert (swept(alarm(name)), swept()) == ({name}, {office.name, name})
    office.sqs.delete_queue(QueueUrl=late)
    assert office.aws.depth(office.source) == (1, 0)


def test_tags_give_the_owner_and_choose_among_what_the_stack_was_given(office, github, slack):
    other = office.cleanup.enter_context(Slack())
    route = office.aws.secret(f"{office.name}/payments", other.secret())
    office.environment |= {
        "DLO_CHAT_ROUTES": route,
        "DLO_SETTINGS": "TRACKER_PROJECTS=acme/pay",
        "DLO_ALLOW_DRAIN": "true",
    }
    runbook = "https://wiki.example/pay"
    tag(
        office,
        office.dlq,
        owner="team-pay",
        runbook=runbook,
        mode="drain",
        chat_route="payments",
        tracker_project="acme/pay",
    )
    office.drop_orders(2)
    office.run("open-ticket")
    office.run("alarm-to-chat")
    assert (office.depth(), github.issues[0].project, slack.messages) == ((0, 0), "acme/pay", [])
    assert all(
        it in text
        for it in ["team-pay", runbook]
        for text in [github.issues[0].text, other.texts()[0]]
    )


def test_a_bad_tag_is_reported_and_the_queue_is_still_archived(office, github):
    tag(office, office.dlq, mode="drain", tracker_project="evil/repo")
    office.send_orders(2)
    report = office.sweep()
    assert (report["new"], len(report["ignored_tags"]), office.depth()) == (2, 2, (2, 0))
    office.run("open-ticket")
    assert (github.issues[0].project, github.issues[0].text.count("Ignored tag")) == (
        "acme/shop",
        2,
    )


def test_500_queues_with_one_flooded_and_one_forbidden(office):
    stem = f"fleet-{office.source_name}"
    urls = [office.create_queue(f"{stem}-{number:03}") for number in range(500)]
    flooded, forbidden, *busy = urls[:6]
    office.send_orders(300, queue=flooded)
    for url in busy:
        office.send_orders(1, queue=url)
    sweeps = office.create_queue(f"sweeps-{office.source_name}")
    denied = Response.of_json(403, {"__type": "AccessDeniedException", "message": "no"})
    is_forbidden = forbidden.rsplit("/", 1)[1].encode()
    office.proxy.intercept = lambda step, request, forward: (
        denied if is_forbidden in request.body and step != "PUT format" else forward()
    )

    function = office.function(
        "archive-to-s3", DLO_QUEUES=f"{stem}-*", DLO_SWEEP_QUEUE_URL=sweeps, DLO_STACK="s"
    )
    report = function.invoke(sample("schedule"), 240)
    assert sum(it["skipped"] == "empty" for it in report["queues"]) == 494
    assert [it["reason"] for it in report["queues"] if it["reason"]] == ["queue_forbidden"]
    *sweeping, read_marker, write_marker, list_ledgers = office.proxy.steps
    assert len(sweeping) <= 2 * 500 + 1 + 5, "two for each queue, a list and the handing out"
    assert (read_marker, write_marker, list_ledgers) == ("GET format", "PUT format", "GET bucket")
    (total,) = function.metrics()
    assert (total["FinishedSweeps"], total["FailedSweeps"]) == (494, 1)

    handed_out = [json.loads(message["Body"]) for message in office.consume(sweeps)]
    archived = [function.invoke(batch(body))["queues"][0]["new"] for body in handed_out]
    assert sorted(archived) == [1, 1, 1, 1, 300]
    assert len({line["Queue"] for line in function.metrics() if "Queue" in line}) == 5
    for url in urls:
        office.sqs.delete_queue(QueueUrl=url)


def test_a_failed_delivery_is_a_metric(office, slack):
    slack.refusals.append(Response(410, b"channel_is_archived"))
    function = office.function("alarm-to-chat", DLO_STACK="s")
    function.invoke(batch(alarm(office.name)))
    assert [line["FailedDeliveries"] for line in function.metrics()] == [1]


def test_lean_monitoring_publishes_no_metric_that_is_zero(office):
    def published():
        function = office.function("archive-to-s3", DLO_STACK="s", DLO_MONITORING="lean")
        function.invoke()
        directives = (line["_aws"]["CloudWatchMetrics"][0] for line in function.metrics())
        return {metric["Name"] for directive in directives for metric in directive["Metrics"]}

    assert published() == {"FinishedSweeps"}
    office.send_orders(2)
    assert {"LettersArchived", "OpenLetters", "ActionableLetters"} <= published()
