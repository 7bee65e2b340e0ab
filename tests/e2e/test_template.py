"""The template held against the code, the record and the promises."""

import json
import re
import subprocess
import sys

import duckdb
import pytest

from harness.paths import ROOT
from harness.stack import template

TEMPLATE = template()
RESOURCES = TEMPLATE["Resources"]
FUNCTIONS = {"Archive": "archive-to-s3", "Ticket": "open-ticket", "Chat": "alarm-to-chat"}
# For local runs and tests, where there is no stack.
NOT_IN_THE_TEMPLATE = {
    "DLO_TRACKER_TOKEN",
    "DLO_CHAT_TOKEN",
    "DLO_CHAT_WEBHOOK_URL",
    "DLO_CHAT_API_URL",
    "DLO_LOG_GROUP",
}
# Read while any function starts, or publishes a metric.
READ_BY_ALL = {"DLO_SETTINGS", "DLO_STACK"}
# With no list of queues, these two look at every ledger in the bucket.
LEFT_UNSET = {function: {"DLO_QUEUES", "DLO_WATCH_TAGGED"} for function in ["Ticket", "Chat"]}


def sources(*patterns):
    files = (path for pattern in patterns for path in ROOT.glob(pattern))
    return [path.read_text().split("#[cfg(test)]")[0] for path in files]


def names_in(code):
    return set(re.findall(r'"(DLO_[A-Z_]+)"', code))


def named_in(*patterns):
    return names_in("".join(sources(*patterns)))


def shared_readers():
    """The code of each shared function that reads settings, under the text that calls it."""
    readers = {}
    for source in sources("shared/*/src/**/*.rs"):
        for owner, block in re.findall(r"^impl(?:<.*?>)? (\w+)(.*?)^}", source, re.M | re.S):
            for name, code in re.findall(r"fn (\w+)(.*?)^    }", block, re.M | re.S):
                if owner == "Settings":
                    readers[f"settings.{name}("] = code.replace("self", "settings")
                elif "&mut Settings" in code:
                    readers[f"{owner}::{name}("] = code
    return readers


def read_by(code, readers):
    """The variables that `code` names, and those of the readers that it calls, however deep."""
    joined = re.sub(r"\s+\.", ".", code)
    called = [call for call in readers if call in joined]
    others = {call: reader for call, reader in readers.items() if call not in called}
    return names_in(code).union(*(read_by(readers[call], others) for call in called))


def variables(function):
    sections = [TEMPLATE["Globals"]["Function"], RESOURCES[f"{function}Function"]["Properties"]]
    return {name for section in sections for name in section["Environment"]["Variables"]}


def statements(role):
    """Each with the condition that it stands under."""
    (policy,) = RESOURCES[role]["Properties"]["Policies"]
    listed = policy["PolicyDocument"]["Statement"]
    return [it["Fn::If"][1] if "Fn::If" in it else it for it in listed]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_function_is_given_what_it_reads_and_nothing_else(function):
    own = "".join(sources(f"functions/{FUNCTIONS[function]}/src/**/*.rs"))
    read = read_by(own, shared_readers()) | READ_BY_ALL
    bundled = named_in("shared/*/src/**/bundle.rs") - READ_BY_ALL
    left_out = bundled | NOT_IN_THE_TEMPLATE | LEFT_UNSET.get(function, set())
    assert variables(function) == read - left_out


def test_every_variable_that_shared_code_reads_is_given_to_some_function():
    bundled = named_in("shared/*/src/**/bundle.rs")
    given = set().union(*map(variables, FUNCTIONS))
    assert named_in("shared/*/src/**/*.rs") - bundled - NOT_IN_THE_TEMPLATE <= given


def test_every_parameter_and_variable_is_documented():
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    names = {*TEMPLATE["Parameters"], *named_in("functions/**/*.rs", "shared/*/src/**/*.rs")}
    assert {
        name for name in names if not re.search(rf"`(DLO_)?{name.removeprefix('DLO_')}`", docs)
    } == set()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_no_function_can_redrive_delete_a_segment_or_drain_unasked(function):
    for statement in statements(f"{function}Role"):
        actions, resources = json.dumps(statement["Action"]), json.dumps(statement["Resource"])
        assert "*" not in actions
        assert resources != '"*"' or actions == '"sqs:ListQueues"'
        is_own_queue = not re.search(r"Source|DeadLetter|WatchQueues|:sqs:", resources)
        assert is_own_queue or not re.search('SendMessage|MoveTask"', actions)
        assert is_own_queue or "DeleteMessage" not in actions.replace(
            '["MayDrain", "sqs:DeleteMessage"', ""
        )
        assert "s3:Delete" not in actions or "/seen/*" in resources


def test_every_queue_topic_and_bucket_refuses_plain_http():
    guarded = {"AWS::SQS::Queue", "AWS::SNS::Topic", "AWS::S3::Bucket"}
    for name in (name for name, it in RESOURCES.items() if it["Type"] in guarded):
        first = RESOURCES[f"{name}Policy"]["Properties"]["PolicyDocument"]["Statement"][0]
        assert (first["Effect"], first["Condition"]) == (
            "Deny",
            {"Bool": {"aws:SecureTransport": "false"}},
        )
    assert not re.search("arn:aws:|ReservedConcurrent", json.dumps(RESOURCES))


def test_alarms_and_the_dashboard_use_metrics_that_are_published():
    (source,) = sources("shared/*/src/**/metrics.rs")
    published = set(re.findall(r"^    (\w+),$", source, re.M))
    ours = [
        it["Properties"]
        for it in RESOURCES.values()
        if it["Properties"].get("Namespace") == "DeadLetterOffice"
    ]
    widgets = json.loads(RESOURCES["Dashboard"]["Properties"]["DashboardBody"]["Fn::Sub"])[
        "widgets"
    ]
    drawn = {
        metric[1]
        for it in widgets
        for metric in it["properties"].get("metrics", [])
        if len(metric) > 1
    }
    assert {it["MetricName"] for it in ours} | drawn == published


def test_the_table_and_the_documented_query_fit_real_segments(office, tmp_path, monkeypatch):
    attributes = {
        "a": {"DataType": "String", "StringValue": "x"},
        "b": {"DataType": "Binary", "BinaryValue": b"x"},
    }
    office.send_orders(3, MessageAttributes=attributes)
    office.drop_orders(1, kind="Refund")
    columns = RESOURCES["LettersTable"]["Properties"]["TableInput"]["StorageDescriptor"]["Columns"]
    types = {it["Name"]: it["Type"] for it in columns}
    record = office.archived()[0]
    assert list(types) == list(record)
    assert set(re.findall(r"(\w+):", types["message_attributes"])) == set().union(
        *record["message_attributes"]
    )

    for key in office.aws.keys(office.bucket, "letters/"):
        (tmp_path / key).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / key).write_bytes(office.aws.read(office.bucket, key))
    monkeypatch.chdir(tmp_path)
    (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/deploy.md").read_text(), re.S)
    assert [row[-2:] for row in duckdb.sql(query).fetchall()] == [("OrderPlaced", 3), ("Refund", 1)]

    duckdb.sql(
        "CREATE VIEW letters AS SELECT * REPLACE (sent_at::varchar AS sent_at), "
        "date::varchar AS day FROM 'letters/*/*/*.jsonl.gz'"
    )
    saved = [
        it["Properties"]["QueryString"]
        for it in RESOURCES.values()
        if it["Type"].endswith("NamedQuery")
    ]
    answers = [
        duckdb.sql(it.replace("orders-dlq", office.name).replace("ord-1003", "Refund")).fetchall()
        for it in saved
    ]
    assert (len(answers[0]), sum(row[1] for row in answers[1]), len(answers[2])) == (2, 4, 1)


def test_the_glibc_check_can_fail(tmp_path):
    def status(version):
        (tmp_path / "bootstrap").write_bytes(b"\0GLIBC_2.2.5\0GLIBC_" + version)
        return subprocess.run(
            [sys.executable, ROOT / "tools/check_glibc.py", tmp_path / "bootstrap"]
        ).returncode

    assert (status(b"2.34"), status(b"2.36")) == (0, 1)
