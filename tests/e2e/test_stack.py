import json
import re
import subprocess
import uuid
from collections import Counter

import pytest

from events import sample
from harness import lambda_consumer, local_aws, orders, stack
from harness.paths import ROOT, binary
from harness.proxy import Proxy
from harness.released.recording import Recording
from harness.released.world import DLQS
from harness.serving import Response, wait_for
from harness.stand_ins import PagerDuty

pytestmark = pytest.mark.xdist_group("stacks")


@pytest.fixture(scope="module")
def strict_aws(tmp_path_factory):
    """It enforces the functions' roles."""
    with local_aws.start(tmp_path_factory.mktemp("strict"), enforce_roles=True) as started:
        yield started


@pytest.fixture
def deploy(strict_aws, github, slack):
    def deploy(integrations=True, without=None, **parameters):
        name = f"shop-{uuid.uuid4().hex[:6]}"
        if integrations:
            parameters |= orders.integrations(strict_aws, name, github, slack)
        # MiniStack wants the batch calls named, where IAM covers them with the single ones.
        text = json.dumps(stack.template())
        text = text.replace(
            '"sqs:ChangeMessageVisibility"',
            '"sqs:ChangeMessageVisibility", "sqs:ChangeMessageVisibilityBatch"',
        )
        drains = '{"Fn::If": ["MayDrain", "sqs:DeleteMessage", {"Ref": "AWS::NoValue"}]}'
        text = text.replace(drains, f"{drains}, {drains.replace('Message', 'MessageBatch')}")
        single = '"sqs:DeleteMessage", "sqs:SendMessage",'
        text = text.replace(single, f"{single} {single.replace('Message', 'MessageBatch')}")
        alone = '"Action": "sqs:DeleteMessage"'
        text = text.replace(alone, '"Action": ["sqs:DeleteMessage", "sqs:DeleteMessageBatch"]')
        source_queue = '"Resource": {"Fn::GetAtt": ["SourceQueue", "Arn"]}'
        sends = f'"Action": "sqs:SendMessage", {source_queue}'
        text = text.replace(
            sends, f'"Action": ["sqs:SendMessage", "sqs:SendMessageBatch"], {source_queue}'
        )
        # It speaks plain HTTP, which it would rightly refuse.
        text = text.replace('SecureTransport": "false"', 'SecureTransport": "true"')
        # Only AWS may put events in its own name.
        text = re.sub(r'\["aws.cloud(watch|formation)"\]', '["stand-in"]', text)
        if without:
            text = text.replace(without, "sts:GetCallerIdentity")
        source = json.loads(text)
        # It has no Athena; test_template.py runs those queries.
        resources = source["Resources"].items()
        source["Resources"] = {key: it for key, it in resources if "Athena" not in it["Type"]}
        return stack.deploy(strict_aws, name, parameters, source)

    return deploy


def dlo(shop, *arguments, **options):
    environment = shop.aws.environment | {"DLO_BUCKET": shop.outputs["BucketName"]}
    command = [binary("dlo"), *arguments, "--json"]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, **options)


def test_letters_that_sqs_dead_lettered_are_archived_ticketed_and_announced(deploy, github, slack):
    shop = deploy()
    aws, outputs = shop.aws, shop.outputs
    orders.send(shop, [{"type": "OrderPlaced", "total": 5}] * 3 + [orders.good(1)])
    assert orders.consume(shop) == 1
    shop.set_alarm("ALARM")
    wait_for("the alarm and the incident in chat", lambda: len(slack.messages) == 2)
    assert len(aws.archived(outputs["BucketName"])) == 3

    # The alarm is still firing, so nothing but the next sweep can tell of this.
    orders.send(shop, ["not JSON"])
    orders.consume(shop)
    assert shop.sweep()["queues"][0]["new"] == 1
    wait_for("the second incident in chat", lambda: len(slack.messages) == 3)
    assert len(github.issues) == 2
    assert all(issue.url in "".join(slack.texts()) for issue in github.issues)

    source, dlq = (aws.attributes(outputs[f"{it}QueueUrl"]) for it in ["Source", "DeadLetter"])
    assert int(json.loads(source["RedrivePolicy"])["maxReceiveCount"]) == 5
    assert (source["VisibilityTimeout"], dlq["MessageRetentionPeriod"]) == ("180", "1209600")

    examination = json.loads(person_with(shop, "Read")("doctor", f"{shop.name}-dlq", "--json"))
    checked = sorted(it["service"].split(", ")[1] for it in examination["services"])
    assert (examination["findings"], checked) == ([], ["GitHub acme/shop", "Slack"])

    aws.client("sqs").set_queue_attributes(
        QueueUrl=outputs["SourceQueueUrl"], Attributes={"Policy": '{"Statement": []}'}
    )
    findings = json.load(dlo(shop, "doctor", shop.name).stdout)["findings"]
    assert [(it["queue"], it["code"]) for it in findings] == [(shop.name, "policy_replaced")]

    stack.sam(aws, "delete", "--stack-name", shop.name, "--no-prompts")
    assert len(aws.archived(outputs["BucketName"])) == 4
    assert aws.depth(outputs["DeadLetterQueueUrl"]) == (4, 0)

    kept = {"WatchQueues": outputs["DeadLetterQueueArn"], "ExistingBucket": outputs["BucketName"]}
    again = deploy(CreateQueues="false", **kept)
    assert [(it["seen"], it["new"]) for it in again.sweep()["queues"]] == [(4, 0)]
    for function in ["TicketFunction", "ChatFunction"]:
        assert "errorType" not in again.invoke(again.physical_id(function))
    assert (len(github.issues), len(slack.messages)) == (2, 3), "a reinstall reopens nothing"
    assert aws.client("sqs").list_queue_tags(QueueUrl=outputs["SourceQueueUrl"])["Tags"][
        "dlo:source"
    ]


def test_the_stack_finds_a_lambda_consumers_log_and_names_three_causes(deploy, github, slack):
    shop = deploy(LogGroups=lambda_consumer.LOG_GROUPS, MaxReceiveCount="1")
    lambda_consumer.deploy(shop)
    orders.send(shop, [lambda_consumer.order(1), *lambda_consumer.bad_orders()[6:13]])
    assert lambda_consumer.wait_until_idle(shop) == 7
    causes = ["KeyError", "CardDeclinedError", "ZeroDivisionError"]

    peeked = person_with(shop, "Read")("peek", f"{shop.name}-dlq")
    assert all(cause in peeked for cause in causes)

    shop.sweep()
    wait_for("each incident in chat", lambda: len(slack.messages) == 3)
    assert [sum(cause in it.title for it in github.issues) for cause in causes] == [1, 1, 1]
    told = "".join([*(it.title + it.text for it in github.issues), *slack.texts()])
    assert not any(name in told for name in " ".join(lambda_consumer.CUSTOMERS).split())


def test_a_fifo_pair_is_drained_with_no_tracker_and_no_chat(deploy):
    shop = deploy(integrations=False, Fifo="true", Mode="drain", MaxReceiveCount="1")
    orders.send(shop, ["not JSON"] * 12)
    orders.consume(shop)
    (report,) = shop.sweep()["queues"]
    assert (report["queue"], report["deleted"]) == (f"{shop.name}-dlq.fifo", 12)


def test_with_a_key_of_ones_own_a_drill_reaches_every_hop(deploy, strict_aws, github):
    key = strict_aws.client("kms").create_key()["KeyMetadata"]["Arn"]
    shop = deploy(
        KmsKey=key,
        Settings="TRACKER_LABELS=dlq,drill; MASK_KEYS=x",
        Athena="true",
        AlertEmail="a@example.org",
        PagerTopic="arn:aws:sns:us-east-1:000000000000:pager",
    )
    dlq = shop.outputs["DeadLetterQueueUrl"]
    assert strict_aws.attributes(dlq)["KmsMasterKeyId"] == key
    # With no ledger yet, it is the stack that says which queue to drill.
    drill = dlo(shop, "drill", "--timeout", "90s")
    wait_for("the drill's letter", lambda: sum(strict_aws.depth(dlq)))
    shop.set_alarm("ALARM")
    hops = json.load(drill.stdout)["hops"]
    assert ([hop["name"] for hop in hops if hop["seconds"]], drill.wait()) == (
        ["archive", "ticket", "chat"],
        0,
    )
    wait_for("its ticket to close", lambda: github.issues[0].state == "done")
    assert (github.issues[0].fields["labels"], strict_aws.depth(dlq)) == (["dlq", "drill"], (0, 0))


def test_a_stack_with_a_pager_and_no_chat_pages_for_a_drill(deploy, strict_aws):
    with PagerDuty() as pager:
        shop = deploy(
            integrations=False,
            PagerSecret=strict_aws.secret(uuid.uuid4().hex, pager.secret()),
            Settings=f"PAGER_URL={pager.variables()['DLO_PAGER_URL']}; PAGE=error",
        )
        dlq = shop.outputs["DeadLetterQueueUrl"]
        (checkup,) = json.load(dlo(shop, "doctor", dlq).stdout)["services"]
        assert (checkup["service"], checkup["problems"]) == (f"Stack {shop.name}, PagerDuty", [])

        drill = dlo(shop, "drill", dlq, "--page", "--timeout", "90s")
        wait_for("the drill's letter", lambda: sum(strict_aws.depth(dlq)))
        shop.set_alarm("ALARM")
        hops = [hop["name"] for hop in json.load(drill.stdout)["hops"] if hop["is_configured"]]
        assert (hops, drill.wait()) == (["archive", "page"], 0)
        wait_for("its alert to be resolved", lambda: not pager.alerts[0].is_open)
        assert pager.alerts[0].event["payload"]["severity"] == "error"


def test_adopted_queues_are_handed_out_and_drained_only_by_tag(deploy, strict_aws, github):
    sqs, stem = strict_aws.client("sqs"), f"old-{uuid.uuid4().hex[:6]}"
    shop = deploy(
        CreateQueues="false",
        Mode="by-tag",
        WatchQueues=f"arn:aws:sqs:us-east-1:000000000000:{stem}-*",
    )
    tags = {"kept": {"dlo:owner": "pay"}, "drained": {"dlo:mode": "drain"}}
    urls = [
        sqs.create_queue(QueueName=f"{stem}-{name}", tags=tags[name])["QueueUrl"] for name in tags
    ]
    for url in urls:
        sqs.send_message(QueueUrl=url, MessageBody="{}")
    report = shop.invoke(shop.outputs["ArchiveFunctionName"], sample("schedule"))
    assert (report["error"], report["queues"], len(report["handed_out"])) == (None, [], 2)
    wait_for("a ticket for each", lambda: len(github.issues) == 2)
    assert [strict_aws.depth(url) for url in urls] == [(1, 0), (0, 0)]

    sqs.send_message(QueueUrl=urls[0], MessageBody="not JSON")
    metric = {
        "namespace": "AWS/SQS",
        "name": "ApproximateNumberOfMessagesVisible",
        "dimensions": {"QueueName": f"{stem}-kept"},
    }
    detail = {
        "alarmName": "theirs",
        "state": {"value": "ALARM"},
        "configuration": {"metrics": [{"metricStat": {"metric": metric}}]},
    }
    event = {
        "Source": "stand-in",
        "DetailType": "CloudWatch Alarm State Change",
        "Detail": json.dumps(detail),
    }
    strict_aws.client("events").put_events(Entries=[event])
    wait_for("the queue's own alarm to bring a sweep", lambda: len(github.issues) == 3, 45)


def person_with(shop, *policies, own_policy=None):
    """Returns a way to run `dlo` as a new user who has only these of the stack's policies."""
    iam, name = shop.aws.client("iam"), f"ana-{uuid.uuid4().hex[:6]}"
    iam.create_user(UserName=name)
    for policy in policies:
        iam.attach_user_policy(UserName=name, PolicyArn=shop.outputs[f"{policy}PolicyArn"])
    if own_policy:
        iam.put_user_policy(UserName=name, PolicyName="own", PolicyDocument=own_policy)
    key = iam.create_access_key(UserName=name)["AccessKey"]
    # No bucket is given: of all the stacks here, the policies show only this one.
    environment = shop.aws.environment | {
        "AWS_ACCESS_KEY_ID": key["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": key["SecretAccessKey"],
    }

    def run(*arguments, status=0):
        command = [binary("dlo"), *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        assert ("AccessDenied" in done.stderr) == (status != 0), done.stderr
        return done.stdout

    return run


def upload_released_ledgers(shop):
    for key, content in Recording.load().objects.items():
        shop.aws.client("s3").put_object(Bucket=shop.outputs["BucketName"], Key=key, Body=content)


def ledger_objects(shop, dlq):
    """How many objects each folder of the ledger has."""
    keys = shop.aws.keys(shop.outputs["BucketName"], f"ledgers/queue={dlq}/")
    return Counter(key.split("/")[2] for key in keys if key.endswith(".gz"))


def test_the_functions_role_is_enough_to_migrate_to_prune_and_to_see_that_a_queue_is_gone(deploy):
    shop = deploy(integrations=False, MaxReceiveCount="1")
    upload_released_ledgers(shop)
    for kind in ["OrderPlaced", "Refund"]:
        orders.send(shop, [{"type": kind}, "not JSON"])
        orders.consume(shop)
        assert shop.sweep()["queues"][0]["new"] == 2
    assert ledger_objects(shop, f"{shop.name}-dlq") == {"index": 1, "titles": 1, "evidence": 2}

    assert shop.aws.keys(shop.outputs["BucketName"], "ledgers/stack/format.json")
    assert all(set(ledger_objects(shop, dlq)) == {"index", "titles", "evidence"} for dlq in DLQS)

    shop.aws.client("sqs").delete_queue(QueueUrl=shop.outputs["DeadLetterQueueUrl"])
    bucket, key = shop.outputs["BucketName"], f"ledgers/queue={shop.name}-dlq/counts.json"
    counts = json.loads(shop.aws.read(bucket, key))
    counts["body"]["last_upkeep_at"] = None
    shop.aws.client("s3").put_object(Bucket=bucket, Key=key, Body=json.dumps(counts))
    assert shop.sweep()["queues"][0]["reason"] == "queue_missing"
    incidents = json.load(dlo(shop, "incidents", "--all").stdout)
    assert sum(it["left"] for it in incidents if shop.name in it["queue_arn"]) == 4


def test_the_policies_for_people_are_enough_for_their_commands(deploy):
    shop = deploy(integrations=False, MaxReceiveCount="1")
    reader, operator = person_with(shop, "Read"), person_with(shop, "Read", "Redrive")
    dlq, bucket = f"{shop.name}-dlq", shop.outputs["BucketName"]
    orders.send(shop, [{"type": "OrderPlaced"}] * 3)
    orders.consume(shop)
    operator("sweep", dlq)
    (incident,) = json.loads(reader("incidents", "--json"))
    assert len(reader("letters", "--status", "open").splitlines()) == 3
    reader("show", incident["id"])
    reader("peek", dlq)
    reader("peek", shop.outputs["FailureQueueUrl"])
    reader("drill", "--now", "--timeout", "1s", status=1)
    reader("mute", incident["id"], status=1)

    operator("mute", incident["id"])
    operator("redrive", dlq, "--limit", "1", "--yes", "--no-canary")
    operator("discard", dlq, "--all", "--limit", "1", "--yes")
    counts = f"ledgers/queue={dlq}/counts.json"
    shop.aws.client("s3").put_object(Bucket=bucket, Key=counts, Body=b"{")
    operator("rebuild", dlq, "--yes")
    (incident,) = json.loads(reader("incidents", "--json"))
    assert [incident[it] for it in ["open", "redriven", "discarded"]] == [1, 1, 1]
    assert ledger_objects(shop, dlq) == {"index": 1, "titles": 1, "evidence": 1}

    (letter,) = map(json.loads, reader("letters", "--status", "open").splitlines())
    erase = ("erase", "--message-id", letter["message_id"], "--yes")
    operator(*erase, status=1)
    assert "erased 1 letter" in person_with(shop, "Read", "Erase")(*erase)
    assert "Now erased" in reader("trace", letter["message_id"])
    assert json.loads(reader("report", "--json"))["total"]["erased"] == 1

    upload_released_ledgers(shop)
    operator("migrate", "--force")
    assert all(set(ledger_objects(shop, it)) == {"index", "titles", "evidence"} for it in DLQS)


def test_the_documented_policy_keeps_someone_from_some_queues_and_from_nothing_else(
    deploy, strict_aws, github
):
    stem = uuid.uuid4().hex[:6]
    names = [f"{team}-{stem}" for team in ["billing", "orders"]]
    for name in names:
        _, dlq = strict_aws.queue_pair(name)
        strict_aws.client("sqs").send_message(QueueUrl=dlq, MessageBody="{}")
    shop = deploy(
        CreateQueues="false", WatchQueues=f"arn:aws:sqs:us-east-1:000000000000:*-{stem}-dlq"
    )
    (described,) = strict_aws.client("cloudformation").describe_stacks(StackName=shop.name)[
        "Stacks"
    ]
    detail = {"stack-id": described["StackId"], "status-details": {"status": "CREATE_COMPLETE"}}
    event = {"Source": "stand-in", "DetailType": "CloudFormation Stack Status Change"}
    strict_aws.client("events").put_events(Entries=[event | {"Detail": json.dumps(detail)}])
    wait_for("the end of the deploy to bring a sweep", lambda: len(github.issues) == 2, 45)

    (policy,) = re.findall(r"```json\n(.*?)```", (ROOT / "docs/deploy.md").read_text(), re.S)
    policy = policy.replace("BUCKET", shop.outputs["BucketName"])
    person = person_with(shop, "Read", "Redrive", own_policy=policy)
    person("letters", "--queue", f"{names[0]}-dlq", status=1)
    person("peek", f"{names[0]}-dlq", status=1)
    person("drill", f"{names[1]}-dlq", "--now", "--timeout", "60s")
    wait_for("the nudge that closes the drill's ticket", lambda: github.issues[2].state == "done")


def test_a_secrets_arn_may_lack_its_suffix_and_an_address_must_be_confirmed(
    deploy, strict_aws, slack
):
    arn = strict_aws.secret(f"chat{uuid.uuid4().hex}", slack.secret())
    shop = deploy(integrations=False, Chat="slack", ChatSecret=arn[:-7], AlertEmail="a@example.org")
    sns, topic = strict_aws.client("sns"), shop.outputs["HealthTopicArn"]

    def problems():
        checkups = json.load(dlo(shop, "doctor", f"{shop.name}-dlq").stdout)["services"]
        assert f"Stack {shop.name}, Slack" in [it["service"] for it in checkups]
        return [problem["code"] for it in checkups for problem in it["problems"]]

    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=shop.outputs["SourceQueueArn"])
    assert problems() == []
    for it in sns.list_subscriptions_by_topic(TopicArn=topic)["Subscriptions"]:
        if it["SubscriptionArn"].startswith("arn:"):
            sns.unsubscribe(SubscriptionArn=it["SubscriptionArn"])
    assert problems() == ["email_not_confirmed"]


def test_a_drill_sweeps_again_if_another_sweep_had_the_queue(deploy, strict_aws):
    shop = deploy(integrations=False)
    busy = Response.of_json(200, {"queues": [{"reason": "another_sweep"}]})
    answers = [busy]
    with Proxy(strict_aws.url) as proxy:
        proxy.intercept = lambda _step, _request, forward: answers.pop() if answers else forward()
        command = [binary("dlo"), "drill", "--now", "--stack", shop.name, "--timeout", "60s"]
        variables = strict_aws.environment | {"AWS_ENDPOINT_URL_LAMBDA": proxy.url}
        shop.sweep()
        assert (subprocess.run(command, env=variables).returncode, answers) == (0, [])


def test_without_a_permission_that_it_needs_the_flow_fails(deploy):
    shop = deploy(integrations=False, without="s3:PutObject", Mode="drain", MaxReceiveCount="1")
    orders.send(shop, ["not JSON"])
    orders.consume(shop)
    (report,) = shop.sweep()["queues"]
    assert (report["reason"], report["deleted"]) == ("archive_failed", 0)
    assert "s3:PutObject failed: AccessDenied" in report["detail"]


def test_bad_combinations_are_refused_before_anything_is_created(deploy):
    with pytest.raises(RuntimeError, match="WatchTagged"):
        deploy(integrations=False, CreateQueues="false")
