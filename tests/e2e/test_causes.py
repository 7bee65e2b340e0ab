"""Each letter's cause, from its consumer's log to tickets, chat and `dlo`."""

import base64
import json
import time
from collections import Counter

import pytest

from harness.fake import FLOOD_CAUSES
from harness.paths import ROOT
from harness.released.recording import Recording
from harness.released.world import ORDERS

GROUP = "/aws/lambda/charge"
TENANTS = ("acme", "globex", "initech")


def arn_of(group):
    return f"arn:aws:logs:us-east-1:000000000000:log-group:{group}:*"


def source_arn(office):
    return office.arn.replace(office.name, office.source_name)


def flood(office, letters=9, group=GROUP, **options):
    options = {"healthy_lines": 5} | options
    office.aws.flood(office.name, source_arn(office), group, letters, **options)


def add_consumer(office, **options):
    office.aws.add_consumer("charge", source_arn(office), **{"log_group": GROUP} | options)


def put_events(aws, group, events):
    logs = aws.client("logs")
    logs.create_log_group(logGroupName=group)
    for stream in {event["stream"] for event in events}:
        logs.create_log_stream(logGroupName=group, logStreamName=stream)
        own = [
            {"timestamp": it["at"], "message": it["text"]}
            for it in events
            if it["stream"] == stream
        ]
        logs.put_log_events(logGroupName=group, logStreamName=stream, logEvents=own)


def dead_letter(message_id, body, source, received_at, attempts=1):
    system = {
        "SentTimestamp": str(received_at - 5),
        "ApproximateFirstReceiveTimestamp": str(received_at),
        "ApproximateReceiveCount": str(attempts),
        "DeadLetterQueueSourceArn": source,
    }
    letter = {"message_id": message_id, "body": body}
    return letter | {"message_attributes": [], "system_attributes": system}


def replay(make_office, name):
    """Moves a recording of tests/logs to ten minutes ago. Returns the letters that failed too."""
    recording = json.loads((ROOT / "tests" / "logs" / f"{name}.json").read_text())
    attempts = recording["max_receive_count"]
    office = make_office(retries=(attempts, recording["visibility_timeout_seconds"]))
    shift = int(time.time() - 600) * 1_000 - max(it["at"] for it in recording["events"])
    put_events(office.aws, GROUP, [it | {"at": it["at"] + shift} for it in recording["events"]])

    failed = [it for it in recording["letters"] if it["expect"]["role"] != "none"]
    for it in failed:
        at = it["first_received_at"] + shift
        letter = dead_letter(it["message_id"], it["body"], source_arn(office), at, attempts)
        office.aws.restore(office.name, [letter])
    return office, failed


def peeked_letters(office, *options):
    printed = office.dlo("peek", office.name, "--letters", *options).stdout
    return [json.loads(line) for line in printed.splitlines()]


def causes_in(texts):
    return sorted(cause for text in texts for cause in FLOOD_CAUSES if cause in text)


def titles(incidents):
    return [incident["title"] for incident in incidents]


def true_cause(letter):
    number = int(json.loads(letter["body"])["order_id"].removeprefix("ord-"))
    return FLOOD_CAUSES[number % len(FLOOD_CAUSES)]


@pytest.fixture
def office(make_fast_office):
    """Its source is set up as a flood's is."""
    return make_fast_office(retries=(2, 30))


def test_letters_of_one_shape_with_three_causes_make_three_tickets(office, github, slack):
    flood(office, 270)
    add_consumer(office)
    office.sweep(seconds=240, DLO_LOG_GROUPS=arn_of("/aws/lambda/*"))
    office.tell()

    assert (len(github.issues), len(slack.messages)) == (3, 3)
    assert causes_in(it.title for it in github.issues) == sorted(FLOOD_CAUSES)
    assert causes_in(slack.texts()) == sorted(FLOOD_CAUSES)
    assert [it.text.split("**")[1] for it in github.issues] == ["90 letters"] * 3

    title_of = {it["id"]: it["title"] for it in office.dlo_json("incidents")}
    letters = office.letters()
    assert Counter(letter["cause"] for letter in letters) == {"seen": 270}
    assert all(true_cause(it) in title_of[it["incident_id"]] for it in letters)


@pytest.mark.parametrize(
    "name",
    [
        *("lambda-python-text", "lambda-python-no-id", "lambda-node-json", "lambda-limits-text"),
        *("spring", "firelens-python-threads", "sqs-consumer"),
    ],
)
def test_peek_names_the_causes_in_a_recorded_log(make_fast_office, name):
    office, failed = replay(make_fast_office, name)
    if name.startswith("lambda"):
        add_consumer(office)
    options = () if name.startswith("lambda") else ("--log-group", GROUP)
    incidents = {it["id"]: it for it in office.dlo_json("peek", office.name, *options)["incidents"]}
    letters = {it["message_id"]: it for it in peeked_letters(office, *options)}

    for recorded in failed:
        letter, expected = letters[recorded["message_id"]], recorded["expect"]
        incident = incidents[letter["incident_id"]]
        if expected["role"] == "bystander":
            assert "batch" in incident["title"]
        else:
            assert all(word in incident["error"] for word in expected["cause"].split())
            assert letter["cause"] == {"id": "seen", "time": "inferred"}[expected["tie"]]
    assert (office.depth(), office.keys()) == ((len(failed), 0), [])


def test_peek_shows_causes_and_clues_and_prints_one_incidents_letters(office):
    flood(office, 30, cause_follows_tenant=True)
    add_consumer(office)
    brief, full = (office.dlo("peek", office.name, *it).stdout for it in [(), ["--full"]])
    for text in [brief, full]:
        assert causes_in([text]) == sorted(FLOOD_CAUSES)
        assert text.count("by each letter's id") == text.count("has one value in all 10") == 3
        assert not any(tenant in text for tenant in TENANTS)
    assert "order_id: string" in full and "order_id: string" not in brief

    first = office.dlo_json("peek", office.name)["incidents"][0]
    assert any("tenant" in clue for clue in first["clues"])
    letters = peeked_letters(office, "--incident", first["id"][:6])
    assert [true_cause(it) in first["title"] for it in letters] == [True] * 10


@pytest.mark.parametrize("given", ["/ecs/pay", arn_of("/ecs/pay"), " /ecs/pay "])
def test_a_log_group_on_the_command_line_wins_over_the_consumers(office, given):
    flood(office, group="/ecs/pay")
    add_consumer(office)
    peeked = office.dlo_json("peek", office.name, "--log-group", given)
    assert causes_in(titles(peeked["incidents"])) == sorted(FLOOD_CAUSES)


@pytest.mark.parametrize("command", ["peek", "sweep"])
def test_a_wildcard_on_the_command_line_is_refused(office, command):
    refused = office.dlo(command, office.name, "--log-group", "/ecs/*", status=2)
    assert "no wildcard" in refused.stderr


def test_a_persons_sweep_finds_the_consumers_log_by_itself(office):
    flood(office)
    add_consumer(office)
    office.dlo("sweep", office.name)
    assert causes_in(titles(office.dlo_json("incidents"))) == sorted(FLOOD_CAUSES)


@pytest.mark.parametrize(
    ("tag", "consumers_group", "other_queues", "searched"),
    [
        ("/ecs/tagged", GROUP, [], "/ecs/tagged"),
        (None, GROUP, ["mail-dlq"], GROUP),
        (None, "/not/listed", [], "/ecs/first"),
        (None, "/not/listed", ["mail-dlq"], None),
    ],
)
def test_the_log_is_the_tags_then_the_consumers_then_the_first_for_a_lone_queue(
    make_fast_office, github, tag, consumers_group, other_queues, searched
):
    office = make_fast_office(retries=(2, 30), tags=tag and {"dlo:log-group": tag})
    flood(office, group=searched or "/ecs/first")
    add_consumer(office, log_group=consumers_group)
    for name in other_queues:
        office.create_queue(name)
    office.environment |= {
        "DLO_QUEUES": ",".join([office.name, *other_queues]),
        "DLO_LOG_GROUPS": ",".join(map(arn_of, ["/ecs/first", "/ecs/tagged", "/aws/lambda/*"])),
    }
    office.run("archive-to-s3")
    office.tell()

    if searched:
        assert causes_in(it.title for it in github.issues) == sorted(FLOOD_CAUSES)
    else:
        (issue,) = github.issues
        assert "Set `/not/listed` in" in issue.text and "/ecs/first" not in issue.text
        assert "FilterLogEvents" not in office.aws.take_log_calls()


@pytest.mark.parametrize(
    ("access", "advice"),
    [
        ("denied", "Grant `logs:FilterLogEvents`"),
        ("infrequent_access", "group of the Standard class"),
        ("missing", "does not exist"),
    ],
)
def test_with_a_log_that_cannot_be_searched_the_ticket_says_what_to_do(
    office, github, access, advice
):
    flood(office, group="/elsewhere" if access == "missing" else GROUP)
    if access != "missing":
        office.aws.set_log_access(GROUP, access)
    report = office.sweep(DLO_LOG_GROUPS=GROUP)
    office.tell()
    assert (report["complete"], len(office.archived())) == (True, 9)
    (issue,) = github.issues
    assert all(it in issue.text for it in ["Cause not known", GROUP, advice])


def test_nobody_is_told_until_a_late_log_has_arrived(office, github, slack):
    failed_at = int(time.time() * 1_000)
    (letter,) = office.flood([{"type": "OrderPlaced"}])
    put_events(office.aws, "/ecs/pay", [])
    office.environment["DLO_LOG_GROUPS"] = "/ecs/pay"
    assert office.sweep()["awaiting_cause"] == 1
    office.tell()
    assert (office.archived_ids(), github.issues, slack.messages) == ([letter], [], [])

    logs, names = office.aws.client("logs"), {"logGroupName": "/ecs/pay", "logStreamName": "s"}
    event = {"timestamp": failed_at, "message": f"ERROR {letter} KeyError: 'sku'"}
    logs.create_log_stream(**names)
    logs.put_log_events(**names, logEvents=[event])
    office.sweep()
    office.tell()
    (issue,) = github.issues
    assert issue.title.endswith("OrderPlaced fails with KeyError 'sku'")


def test_bystanders_have_a_ticket_of_their_own_with_advice_on_batches(make_fast_office, github):
    office, _ = replay(make_fast_office, "lambda-java-text")
    add_consumer(office)
    office.sweep(DLO_LOG_GROUPS=GROUP)
    office.tell()
    (issue,) = (it for it in github.issues if "ReportBatchItemFailures" in it.text)
    assert "2 letters" in issue.text and "Nothing shows that these letters are at" in issue.text
    assert len(github.issues) == 4


@pytest.mark.parametrize(
    ("minutes_ago", "said"),
    [(10, "after a deployment"), (600, "had not been deployed for"), (0, "before the last dep")],
)
def test_the_ticket_says_whether_the_consumer_had_just_been_deployed(
    office, github, minutes_ago, said
):
    flood(office, causes=1)
    deployed_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - minutes_ago * 60))
    add_consumer(office, deployed_at=deployed_at)
    office.sweep(DLO_LOG_GROUPS=GROUP)
    office.tell()
    assert said in github.issues[0].text


@pytest.mark.parametrize(
    "setting", [{"DLO_SPLIT_PATHS": "tenant"}, {"DLO_SETTINGS": "SPLIT_PATHS=tenant"}]
)
def test_an_owner_can_split_a_cause_by_tenant(office, github, setting):
    flood(office, 30, causes=1)
    office.environment |= setting
    office.sweep(DLO_LOG_GROUPS=GROUP)
    office.tell()
    pairs = {(it["incident_id"], json.loads(it["body"])["tenant"]) for it in office.letters()}
    assert len(pairs) == len(dict(pairs)) == len({it.title for it in github.issues}) == 3


def test_a_released_incident_is_linked_from_its_cause_and_an_old_error_keeps_its_ticket():
    recording = Recording.load().only(ORDERS)
    (old,) = (it for it in recording.incidents if it["kind"] == "OrderImported")
    source, now = old["source_queue_arn"], int(time.time() * 1_000)
    ids = [f"00000000-0000-4000-8000-00000000000{n}" for n in range(2)]
    imported = dead_letter(ids[0], '{"type": "OrderImported", "n": 77}', source, now)
    placed = dead_letter(ids[1], '{"type": "OrderPlaced", "n": 78}', source, now)
    error = {"name": "error", "data_type": "String", "string_value": "KeyError: 'currency'"}
    line = f"ERROR {ids[0]} LookupError: no such warehouse"

    with recording.restored() as world:
        before = len(world.github.issues)
        world.aws.restore(ORDERS, [imported, placed | {"message_attributes": [error]}])
        world.aws.add_consumer("charge", source, log_group=GROUP)
        put_events(world.aws, GROUP, [{"at": now, "stream": "s", "text": line}])
        world.invoke("archive-to-s3", DLO_LOG_GROUPS=GROUP)
        world.tell()

        (issue,) = world.github.issues[before:]
        assert "LookupError" in issue.title and old["ticket"]["url"] in issue.text
        filed = {it["message_id"]: it["incident_id"] for it in world.letters()}
        incidents = {it["id"]: it for it in world.incidents()}
        assert incidents[filed[ids[0]]]["earlier_incident"] == old["id"]
        assert incidents[filed[ids[1]]]["ticket"]["key"] == "#2"


@pytest.mark.parametrize(("logs_ids", "seen", "inferred"), [(True, 6, 0), (False, 0, 6)])
def test_a_redrives_plan_says_how_the_causes_are_known(office, logs_ids, seen, inferred):
    flood(office, 6, per_second=1, logs_ids=logs_ids)
    add_consumer(office)
    office.sweep(DLO_LOG_GROUPS=GROUP)
    plan = office.dlo_json("redrive", office.name, "--dry-run")["plan"]
    assert (plan["cause_seen"], plan["cause_inferred"]) == (seen, inferred)
    said = office.dlo("redrive", office.name, "--dry-run")
    expected = "log shows the cause of 6." if logs_ids else "The cause of 6 is inferred"
    assert expected in said.stdout + said.stderr


def test_a_redrives_plan_warns_of_a_celery_task_that_has_expired(office):
    for year in [2020, 2999]:
        headers = {"lang": "py", "task": "shop.sync", "expires": f"{year}-01-01T00:00:00+00:00"}
        task = {"body": "W10=", "headers": headers, "properties": {"body_encoding": "base64"}}
        task["content-type"] = "application/json"
        office.send([base64.b64encode(json.dumps(task).encode()).decode()], queue=office.source)
    office.fail_everything()
    office.sweep()
    said = office.dlo("redrive", office.name, "--dry-run")
    assert "Warning: 1 task expired" in said.stdout + said.stderr


def test_the_queue_that_a_letter_names_is_offered_and_not_used(office):
    headers = {
        "NServiceBus.EnclosedMessageTypes": "Shop.ShipParcel, Shop",
        "NServiceBus.FailedQ": office.source_name,
    }
    attribute = {"DataType": "String", "StringValue": json.dumps(headers)}
    office.send([{"ParcelId": 1}], MessageAttributes={"NServiceBus.AmazonSQS.Headers": attribute})
    office.sweep()
    refused = office.dlo("redrive", office.name, "--yes", status=1)
    assert f"pass --to {office.source_name}" in refused.stderr
    assert (office.depth(), office.consume()) == ((1, 0), [])


def test_no_payload_value_reaches_a_filter_pattern_a_ticket_chat_or_our_logs(office, github, slack):
    names = ["Marisol Quintero", "Tobias Lindqvist", "Amara Okafor"]
    bodies = [{"order_id": f"ord-7731{n}", "customer": name} for n, name in enumerate(names)]
    now = int(time.time() * 1_000)
    lines = [
        f"ERROR {letter} ValueError: {body['customer']} cannot pay for {body['order_id']}"
        for letter, body in zip(office.flood(bodies), bodies, strict=True)
    ]
    put_events(office.aws, GROUP, [{"at": now, "stream": "s", "text": it} for it in lines])
    # A quiet log is read whole, with no pattern.
    office.create_queue("busy")
    office.aws.flood("busy", source_arn(office), GROUP, 1_000)
    # No line has this one's id, so the search goes on to what its payload holds.
    office.flood([{"order_id": "ord-77319", "customer": names[0]}])

    logs = []
    for name in ["archive-to-s3", "open-ticket", "alarm-to-chat"]:
        function = office.function(name, DLO_LOG_GROUPS=GROUP)
        function.invoke()
        logs.append(function.log())
    (issue,) = github.issues
    assert "customer" in issue.title and "cannot pay for" in issue.title
    patterns = office.aws.log_patterns()
    assert patterns and slack.texts()
    everything = "\n".join([issue.title, issue.text, *slack.texts(), *patterns, *logs])
    assert [it for it in ["7731", *" ".join(names).split()] if it in everything] == []
