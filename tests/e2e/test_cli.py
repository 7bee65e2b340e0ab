"""`dlo`'s commands that only read, and the conventions of all."""

import gzip
import json
import re
import shlex
import signal

import pytest

from harness.serving import Response, wait_for


def test_peek_needs_no_bucket_and_leaves_the_queue_as_it_was(office):
    office.send_orders(12)
    office.send(["not JSON"] * 3)
    printed = office.dlo("peek", office.dlq, env={"DLO_BUCKET": ""}).stdout
    table, explanations = printed.split("\n\n", 1)
    assert [line.split()[1] for line in table.splitlines()] == ["OPEN", "12", "3"]
    assert explanations.count("Cause not known") == 2
    assert "None is valid JSON" in office.dlo("peek", office.name, "--full").stdout
    assert office.depth() == (15, 0)
    assert not any(step.startswith(("PUT", "Delete")) for step in office.proxy.steps)
    refusal = office.dlo("peek", office.source, status=1).stderr
    assert "redrive policy" in refusal and f"dead-letter queue is `{office.name}`" in refusal


def test_peek_says_when_it_saw_a_part_and_releases_letters_on_ctrl_c(make_office):
    office = make_office(fifo=True)
    office.send_orders(14)
    assert "about 4 letters not reached" in office.dlo("peek", office.name, status=3).stderr
    peek = office.start_dlo("peek", office.name)
    wait_for("letters to be held", lambda: office.depth()[1])
    peek.send_signal(signal.SIGINT)
    assert (peek.wait(), office.depth()) == (130, (14, 0))


def test_incidents_and_show_give_counts_expiry_and_the_ticket(office, github):
    office.send_orders(3)
    assert office.dlo_json("sweep", office.arn)["new"] == 3
    office.run("open-ticket")
    (incident,) = office.dlo_json("incidents")
    assert (incident["open"], incident["ticket"]["url"]) == (3, github.issues[0].url)
    assert re.search(r"3 +3 .* 13 days +\S*█\S* +#1 .*OrderPlaced", office.dlo("incidents").stdout)
    shown = office.dlo("show", incident["id"][:3].upper()).stdout
    assert all(text in shown for text in ["3 letters", github.issues[0].url, "n: number"])
    assert "dlo incidents --all" in office.dlo("show", "zz", status=1).stderr


def test_a_tickets_commands_work_as_pasted_and_only_in_its_account(office, github):
    office.dead_letter(2)
    office.sweep()
    office.run("open-ticket")
    read, redrive, mute = map(shlex.split, re.findall(r"^dlo (.*)", github.issues[0].text, re.M))
    bare = {"DLO_BUCKET": "", "AWS_REGION": "", "AWS_DEFAULT_REGION": ""}
    assert len(office.dlo(*read, env=bare).stdout.splitlines()) == 2
    assert "Redrive 2 letters" in office.dlo(*redrive, "--dry-run", env=bare).stdout
    assert "is muted until" in office.dlo(*mute, env=bare).stdout
    for command in [read, [*redrive, "--yes"]]:
        refused = office.dlo(*command, env={"AWS_ACCESS_KEY_ID": "999988887777"}, status=1)
        assert "credentials are for account 999988887777" in refused.stderr


def test_letters_are_filtered_deduplicated_and_read_from_few_partitions(office):
    ids = office.drop_orders(5)
    wrapped = {"TopicArn": "t", "Message": json.dumps({"type": "Refund", "n": 9})}
    office.send([wrapped])
    office.sweep()
    first, _ = office.aws.keys(office.bucket, "letters/")
    s3 = office.aws.client("s3")
    s3.put_object(
        Bucket=office.bucket,
        Key=first.replace(".jsonl", "x.jsonl"),
        Body=office.aws.read(office.bucket, first),
    )
    damaged = f"letters/queue={office.name}/date=2020-01-01/a.jsonl.gz"
    s3.put_object(Bucket=office.bucket, Key=damaged, Body=gzip.compress(b"{"))

    recent = ["--since", "2 hours ago"]
    assert len(office.letters(*recent)) == 6
    assert len(office.letters("--incident", office.dlo_json("incidents")[0]["id"][:4])) == 5
    assert [it["message_id"] for it in office.letters(*recent, "--message-id", ids[2])] == [ids[2]]
    assert len(office.letters(*recent, "--path", "$.n > 2")) == 3
    assert len(office.letters(*recent, "--regex", "(?i)refund")) == 1
    assert office.letters(*recent, "--until", "1h") == []
    assert len(office.letters(status=3)) == 6, "a damaged segment is reported, and hides no other"


def test_no_control_character_reaches_the_terminal_and_a_closed_pipe_is_quiet(office):
    body = '{"type": "A\\u001b[2J\u009b\u202e", "error": "x\\u0007\u0085"}'
    office.send([body])
    office.sweep()
    (incident,) = office.incidents()
    for command in [["letters"], ["incidents"], ["show", incident], ["show", incident, "--json"]]:
        output = office.dlo(*command, env={"NO_COLOR": "1"}).stdout
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", output), command
    assert office.letters()[0]["body"] == body

    for command in [["letters"], ["completions", "bash"]]:
        process = office.start_dlo(*command)
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, "")


def test_common_failures_get_one_line_with_the_fix(office):
    def error(*arguments, status=1, **options):
        (line,) = office.dlo(*arguments, status=status, **options).stderr.splitlines()
        return line

    assert f"did you mean `{office.name}`" in error("peek", office.name.replace("dlq", "dql"))
    assert "set DLO_BUCKET" in error("incidents", status=2, env={"DLO_BUCKET": ""})
    assert "check --bucket" in error("incidents", "--bucket", "no-such-bucket")
    assert "aws sso login" in error("incidents", "--profile", "nobody")
    office.proxy.deny(lambda step: step == "GetQueueAttributes")
    assert "allows `sqs:GetQueueAttributes`" in error("sweep", office.name)
    expired = Response.of_json(403, {"__type": "ExpiredTokenException", "message": "expired"})
    office.proxy.intercept = lambda *_: expired
    assert "aws sso login" in error("peek", office.name)


def test_a_mute_silences_tickets_and_chat_until_it_is_lifted(office, github, slack):
    def told():
        office.run("open-ticket")
        office.run("alarm-to-chat")
        return len(github.issues), len(slack.messages)

    office.drop_orders(2)
    (incident,) = office.incidents()
    office.dlo("mute", incident, "--for", "7 Days")
    office.drop_orders(1)
    assert (told(), office.counted()) == ((0, 0), 3)
    office.dlo("unmute", incident)
    assert told() == (1, 1)


def test_doctor_finds_each_fault_and_passes_a_sound_pair(office):
    def codes(status=3):
        return {
            it["code"] for it in office.dlo_json("doctor", office.name, status=status)["findings"]
        }

    def configure(url, **attributes):
        office.sqs.set_queue_attributes(QueueUrl=url, Attributes=attributes)

    def alarm(metric, actions):
        office.aws.client("cloudwatch").put_metric_alarm(
            AlarmName=office.name, Namespace="AWS/SQS", MetricName=metric, AlarmActions=actions,
            Dimensions=[{"Name": "QueueName", "Value": office.name}], Statistic="Maximum",
            Period=60, EvaluationPeriods=1, Threshold=0, ComparisonOperator="GreaterThanThreshold",
        )  # fmt: skip

    policy = json.dumps({"deadLetterTargetArn": office.arn, "maxReceiveCount": 5})
    second = office.create_queue(f"{office.source_name}-b", RedrivePolicy=policy)
    configure(office.dlq, MessageRetentionPeriod="345600", KmsMasterKeyId="alias/k")
    functions = office.aws.client("lambda")
    functions.create_function(
        FunctionName=office.source_name, Runtime="python3.11", Handler="a.b", Timeout=20,
        Role="arn:aws:iam::000000000000:role/r", Code={"ZipFile": b"PK\5\6" + bytes(18)},
    )  # fmt: skip
    source_arn = office.aws.attributes(office.source)["QueueArn"]
    functions.create_event_source_mapping(
        FunctionName=office.source_name, EventSourceArn=source_arn, Enabled=False
    )
    assert codes() == {
        *("short_retention", "retention_not_above_source", "max_receive_count", "shared_dlq"),
        *("visibility_timeout", "encryption_mismatch", "open_allow_policy", "no_alarm"),
    }

    office.sqs.delete_queue(QueueUrl=second)
    allow = json.dumps({"redrivePermission": "byQueue", "sourceQueueArns": [source_arn]})
    configure(office.dlq, MessageRetentionPeriod="1209600", RedriveAllowPolicy=allow)
    configure(
        office.source, RedrivePolicy=policy, VisibilityTimeout="120", KmsMasterKeyId="alias/k"
    )
    alarm("NumberOfMessagesSent", [])
    assert codes() == {"wrong_metric"}
    alarm("ApproximateNumberOfMessagesVisible", [])
    assert codes() == {"alarm_without_action"}
    alarm("ApproximateNumberOfMessagesVisible", ["arn:aws:sns:us-east-1:000000000000:t"])
    assert codes(status=0) == set()

    office.create_queue(lonely := f"{office.source_name}-c")
    assert f"{lonely}: it has no dead-letter queue" in office.dlo("doctor", status=3).stdout


def test_a_drill_that_nothing_answers_says_so_and_cleans_up(office):
    report = office.dlo_json("drill", office.name, "--timeout", "1s", status=3)
    assert (report["hops"][0]["seconds"], report["cleaned_up"], office.depth()) == (
        None,
        True,
        (0, 0),
    )


@pytest.mark.parametrize("mode", ["keep", "drain"])
def test_damaged_counts_are_left_alone_until_they_are_rebuilt(make_office, mode, github, slack):
    office = make_office(mode=mode)
    office.dead_letter(6)
    office.drop_orders(2, kind="Refund")
    office.redrive("--regex", "OrderPlaced", "--limit", "2")
    office.run("open-ticket")
    office.run("alarm-to-chat")
    office.run("alarm-to-chat")
    before, told = office.dlo_json("incidents"), len(slack.messages)

    key = office.ledger_key("counts")
    office.aws.client("s3").put_object(Bucket=office.bucket, Key=key, Body=b'{"v": 1, "bo')
    assert "dlo rebuild" in office.sweep()["detail"]
    assert office.aws.read(office.bucket, key) == b'{"v": 1, "bo'
    office.dlo("rebuild", office.name, "--mode", mode, "--yes")
    assert office.sweep()["new"] == 0
    assert office.dlo_json("incidents") == before
    assert len(office.aws.keys(office.bucket, f"{key}.damaged")) == 1
    office.run("open-ticket")
    office.run("alarm-to-chat")
    assert (len(github.issues), len(slack.messages)) == (2, told)


def test_doctor_puts_the_gravest_first_sees_a_cycle_and_ignores_what_it_is_told_to(office):
    def findings(*flags, status=3):
        examination = office.dlo_json("doctor", office.name, *flags, status=status)
        return [(it["severity"], it["code"], it["queue"]) for it in examination["findings"]]

    back = {"deadLetterTargetArn": office.aws.attributes(office.source)["QueueArn"]}
    policy = json.dumps(back | {"maxReceiveCount": 5})
    office.sqs.set_queue_attributes(QueueUrl=office.dlq, Attributes={"RedrivePolicy": policy})
    found = findings()
    severities = [severity for severity, *_ in found]
    assert severities == sorted(severities, key=["high", "medium", "low"].index)
    cycle = {queue for _, code, queue in found if code == "dead_letter_cycle"}
    assert (cycle, set(severities)) == (
        {office.name, office.source_name},
        {"high", "medium", "low"},
    )

    ignored = [("high", "dead_letter_cycle", office.name)] + [it for it in found if it[0] == "low"]
    left = findings("--ignore", "Dead-Letter-Cycle:*-dlq, LOW")
    assert left == [it for it in found if it not in ignored]
    assert findings("--ignore", "high,medium,low", status=0) == []
    assert "no_dlq" in office.dlo("doctor", "--ignore", "no_dql", status=2).stderr


def test_a_tickets_key_finds_its_incident_and_an_incident_its_queue(office, github):
    office.dead_letter(3)
    office.sweep()
    office.run("open-ticket")
    (incident,), (issue,) = office.incidents(), github.issues
    for name in [f"#{issue.number}", f" {issue.url}/"]:
        assert office.dlo_json("show", name)["id"] == incident

    chosen = ("--incident", incident[:4], "--limit", "1", "--yes")
    assert office.dlo_json("redrive", *chosen, "--no-canary")["outcome"]["sent"] == 1
    assert office.dlo_json("discard", *chosen)["outcome"]["discarded"] == 1
    assert "<QUEUE>" in office.dlo("redrive", "--yes", status=2).stderr

    other = office.create_queue(f"{office.name}-2")
    office.send_orders(1, queue=other)
    office.dlo("sweep", other)
    both = ",".join(it["id"] for it in office.dlo_json("incidents"))
    assert (
        "one queue at a time" in office.dlo("discard", "--incident", both, "--yes", status=2).stderr
    )


def test_a_queue_that_sqs_lists_and_calls_missing_is_denied(office):
    missing = Response.of_json(400, {"__type": "com.amazonaws.sqs#QueueDoesNotExist"})
    office.proxy.intercept = lambda step, _, forward: (
        missing if step == "GetQueueUrl" else forward()
    )
    assert (
        "use a role that allows `sqs:GetQueueUrl`"
        in office.dlo("peek", office.name, status=1).stderr
    )
    assert office.sweep()["reason"] == "queue_forbidden"
